#include "cli/explain_request.h"

#include "base/progress.h"
#include "cli/style.h"
#include "engine/probe_axes.h"

// Every variant is loaded, since the one that was picked may be compared with another.
static gboolean load(const Cli *cli, ExplainRequest *request, char **variant, GError **error) {
  Db *db = request->runner->db;
  g_autofree char *path = verdict_query_find(db, cli->probes, cli->args[0], variant, error);
  g_autofree char *note = NULL;
  request->axis = g_strdup(request->wanted.axis);
  request->probe =
      path ? verdict_query_load_as_asked(db, cli->home, path, &request->trial_options.overrides,
                                         &request->axis, &note, error)
           : NULL;
  if (!request->probe || (*variant && !corpus_has_variant(request->probe, *variant, error)))
    return FALSE;
  if (note)
    progress_say("%s", note);
  return TRUE;
}

static gboolean choose(const Cli *cli, ExplainRequest *request, GError **error) {
  g_autofree char *variant = NULL;
  if (!load(cli, request, &variant, error))
    return FALSE;
  g_free((char *)request->wanted.axis);
  request->wanted.axis = request->axis;
  request->wanted.sweep = request->trial_options.sweep;
  if (!probe_axes_add(cli->home, request->probe, request->axis, error))
    return FALSE;
  request->question = question_choose(request->runner, request->probe, variant, &request->wanted,
                                      &request->packed, error);
  g_autoptr(GPtrArray) probes = list_of_one(request->probe);
  // With no options of its own it has gone on from the last question, which stays the last.
  return request->question &&
         (!overrides_given(&request->trial_options.overrides) ||
          trial_options_note_question(request->runner, probes, request->axis, error));
}

int explain_request_run(const Cli *cli, ExplainRequest *request,
                        int (*answer)(const Cli *, GError **), GError **error) {
  request->trial_options.source = request->wanted.source;
  request->runner = trial_options_open_runner(cli, &request->trial_options, error);
  const int status =
      request->runner && choose(cli, request, error) ? answer(cli, error) : EXIT_ERROR;
  question_free(request->question);
  probe_free(request->probe);
  trial_runner_close(request->runner);
  return status;
}

void explain_request_print_next(const ExplainRequest *request, const Explanation *explanation) {
  const guint packed = request->packed + explanation->packed;
  if (packed) {
    trial_options_print_pack(&request->trial_options, packed);
    style_line(COLOUR_PLAIN, "Then repeat this command, until it answers.");
  } else if (explanation->waiting || request->question->answer->verdict->doubt == DOUBT_WAITING) {
    style_line(COLOUR_PLAIN,
               "Run it on a machine with a GPU, or carry the work to one with --pack.");
  }
}
