#include "explain/crossing.h"

#include "base/list.h"
#include "base/text.h"
#include "explain/parts.h"
#include "probe/flags.h"

typedef void (*Graft)(const Home *home, Experiment *experiment, const Install *own, GError **error);

static Experiment *swap(Inquest *inquest, const Crossing *crossing, gboolean onto_good,
                        Graft graft) {
  const Question *question = inquest->rig.question;
  const Install *own = inquest_toolkit(onto_good ? inquest->good : inquest->bad);
  const Install *donor = inquest_toolkit(onto_good ? inquest->bad : inquest->good);
  g_autofree char *name = g_strconcat(onto_good ? "bad-" : "good-", crossing->component, NULL);
  Experiment *experiment = inquest_add(inquest, onto_good ? &question->good : &question->bad, name,
                                       "with %s of %s", crossing->words, donor->version);
  experiment->part = crossing->component;
  experiment->donor = donor;
  g_autoptr(GError) error = NULL;
  graft(inquest->rig.bench->home, experiment, own, &error);
  if (error)
    experiment_excuse(experiment, "%s", error->message);
  return experiment;
}

static Crossing cross(Inquest *inquest, const char *component, const char *words, Graft graft) {
  Crossing crossing = {component, words, inquest->good, inquest->bad, NULL, NULL};
  crossing.bad_part = swap(inquest, &crossing, TRUE, graft);
  crossing.good_part = swap(inquest, &crossing, FALSE, graft);
  return crossing;
}

static void graft_headers(const Home *home, Experiment *experiment,
                          const Install *own G_GNUC_UNUSED, GError **error) {
  experiment->extra = parts_headers(home, experiment->donor, error);
}

Crossing crossing_of_headers(Inquest *inquest) {
  const Question *question = inquest->rig.question;
  const Probe *probe = question->probe;
  const gboolean includes =
      probe->files->len > 1 ||
      text_matches("#\\s*include\\b(?!\\s*[<\"]cubisect\\.h)", probe->source) ||
      flags_have(question->bad.variant->flags, FLAGS_INCLUDE_FILE);
  return includes && probe->language == LANGUAGE_CUDA && !json_object_get(question->held, AXIS_CCCL)
             ? cross(inquest, "headers", "the CCCL headers", graft_headers)
             : (Crossing){0};
}

static void graft_libraries(const Home *home G_GNUC_UNUSED, Experiment *experiment,
                            const Install *own G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  experiment->extra = parts_libraries(experiment->donor);
}

Crossing crossing_of_libraries(Inquest *inquest) {
  const Question *question = inquest->rig.question;
  return question->probe->form == FORM_PROGRAM && probe_runs(question->probe, question->bad.variant)
             ? cross(inquest, "libraries", "the runtime libraries", graft_libraries)
             : (Crossing){0};
}

static void graft_ptxas(const Home *home, Experiment *experiment, const Install *own,
                        GError **error) {
  experiment->nvcc = parts_with_ptxas(home, own, experiment->donor, error);
}

Crossing crossing_of_ptxas(Inquest *inquest) {
  return cross(inquest, "ptxas", "the ptxas", graft_ptxas);
}

static gboolean tell_apart(const Experiment *passing, const Experiment *failing) {
  return experiment_is(passing, RESULT_PASSES) && experiment_is(failing, RESULT_FAILS);
}

void crossing_pair(const Crossing *crossing, Experiment **passing, Experiment **failing) {
  const gboolean brings = tell_apart(crossing->good, crossing->bad_part);
  *passing = brings ? crossing->good : crossing->good_part;
  *failing = brings ? crossing->bad_part : crossing->bad;
}

static gboolean claim_if_apart(Inquest *inquest, Experiment *passing, Experiment *failing,
                               const char *conclusion) {
  if (!tell_apart(passing, failing))
    return FALSE;
  inquest_claim(inquest, CITING(passing, failing), "%s: %s passes, and %s fails.", conclusion,
                passing->description, failing->description);
  return TRUE;
}

// Each swap differs from one side in the part and from the other in the rest. Whichever side it
// disagrees with shows which of the two matters.
Sway crossing_conclude(Inquest *inquest, const Crossing *crossing) {
  if (!crossing->component)
    return SWAY_NONE;
  g_autofree char *part = g_strdup_printf("It follows %s", crossing->words);
  g_autofree char *rest = g_strdup_printf("It is not %s alone", crossing->words);
  int follows = claim_if_apart(inquest, crossing->good, crossing->bad_part, part);
  follows += claim_if_apart(inquest, crossing->good_part, crossing->bad, part);
  int stays = claim_if_apart(inquest, crossing->bad_part, crossing->bad, rest);
  stays += claim_if_apart(inquest, crossing->good, crossing->good_part, rest);
  return follows && stays ? SWAY_JOINT : follows ? SWAY_FOLLOWS : stays ? SWAY_STAYS : SWAY_UNKNOWN;
}
