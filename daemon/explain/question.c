#include "explain/question.h"

#include "db/explanations.h"
#include "engine/pool_choice.h"
#include "search/verdict_text.h"

void question_free(Question *question) {
  if (!question)
    return;
  json_decref(question->conditions);
  g_ptr_array_unref(question->answers);
  FREE_ALL(question->good.version, question->bad.version, question);
}

static void set_sides(Question *question, QuestionKind kind, const ProbeVerdict *good,
                      const char *good_version, const ProbeVerdict *bad, const char *bad_version) {
  const Series *series = bad->verdict->series;
  const char *arch = json_get_text(series->conditions, "arch");
  question->kind = kind;
  question->answer = bad;
  question->axis = series->axis;
  question->list = bad->list;
  question->good =
      (Side){good ? probe_verdict_variant(good, question->probe) : NULL, g_strdup(good_version)};
  question->bad = (Side){probe_verdict_variant(bad, question->probe), g_strdup(bad_version)};
  if (!question->arch && g_str_has_prefix(arch, "sm_"))
    question->arch = arch;
  FOR_MEMBER (axis, version, series->conditions) {
    if (json_is_string(version) && strcmp(axis, AXIS_DRIVER) != 0 &&
        list_has(question->probe->uses, axis))
      json_object_set(question->conditions, axis, version);
  }
}

// A variant that passes on `version` under the same conditions, or NULL.
static const ProbeVerdict *passing_twin(const GPtrArray *answers, const ProbeVerdict *answer,
                                        const char *version) {
  FOR_EACH (ProbeVerdict, other, answers) {
    const VersionResult *result = verdict_result(other->verdict, version);
    const char *gpu = json_get_text(other->verdict->series->conditions, "gpu");
    if (result && result->counts_as == COUNTS_AS_GOOD && !strcmp(other->list, answer->list) &&
        (!*gpu || json_says(answer->verdict->series->conditions, "gpu", gpu)))
      return other;
  }
  return NULL;
}

// Says whether the verdict has a question of this kind, and if so makes it the one.
static gboolean pose(Question *question, const ProbeVerdict *answer, QuestionKind kind) {
  const GPtrArray *windows = answer->verdict->windows;
  const Status status = answer->verdict->status;
  if (status == STATUS_INCONCLUSIVE || status == STATUS_CHANGED || !windows->len)
    return FALSE;
  const Window *window = windows->pdata[windows->len - 1];
  const ProbeVerdict *twin = passing_twin(question->answers, answer, window->last_bad);
  if (kind == QUESTION_REGRESSION && window->last_good)
    set_sides(question, kind, answer, window->last_good, answer, window->first_bad);
  else if (kind == QUESTION_FIX && window->fixed_in)
    set_sides(question, kind, answer, window->fixed_in, answer, window->last_bad);
  else if ((kind == QUESTION_VARIANTS && twin) || kind == QUESTION_FAILURE)
    set_sides(question, kind, twin, twin ? window->last_bad : NULL, answer, window->last_bad);
  return question->answer != NULL;
}

static gboolean is_picked(const ProbeVerdict *answer, const char *variant) {
  return !variant || !strcmp(answer->variant, variant);
}

static gboolean pose_any(Question *question, const char *variant) {
  for (QuestionKind kind = 0; kind < QUESTION_OPEN; kind++)
    FOR_EACH (ProbeVerdict, answer, question->answers)
      if (is_picked(answer, variant) && pose(question, answer, kind))
        return TRUE;
  return FALSE;
}

// Experiments run on our own GPUs, so another model's verdict cannot be their starting point.
static void read_verdicts(Question *question, TrialRunner *runner, const BisectOptions *options) {
  const VerdictQuery query = {.axis = options->axis, .at = options->sweep.plan.at};
  const Machine *machine = executor_machine(runner->executor);
  const char *arch = options->sweep.plan.arch;
  g_ptr_array_unref(question->answers);
  question->answers = verdict_query_plain(runner->db, runner->home, &query, question->probe);
  for (guint i = question->answers->len; i-- > 0;) {
    const json_t *conditions =
        ((ProbeVerdict *)question->answers->pdata[i])->verdict->series->conditions;
    const Variant *variant = probe_verdict_variant(question->answers->pdata[i], question->probe);
    if ((!options->sweep.pack && *machine->gpu && !pool_choose_like(runner, conditions)) ||
        (arch && *json_get_text(conditions, "arch") && !json_says(conditions, "arch", arch) &&
         !build_spec_fixes_arch(variant)))
      g_ptr_array_remove_index(question->answers, i);
  }
}

static gboolean sweep_first(Question *question, TrialRunner *runner, const BisectOptions *options,
                            guint *packed, GError **error) {
  g_autoptr(Catalog) catalog = catalog_new(runner->home);
  g_autoptr(GPtrArray) probes = list_of_one(question->probe);
  SweepOptions sweeping = options->sweep;
  // A stored verdict stands, and only the versions that it does not cover yet can change it.
  if (question->answers->len && verdict_query_is_conclusive(question->answers)) {
    sweeping.resume = runner->run;
    sweeping.only_untried = TRUE;
  }
  g_autoptr(Sweep) sweep = sweep_run(runner, catalog, probes, &sweeping, error);
  if (!sweep)
    return FALSE;
  *packed = sweep->packed;
  read_verdicts(question, runner, options);
  return TRUE;
}

static gboolean read_bound(const Home *home, const ProbeVerdict *answer, const char *typed,
                           char **version, GError **error) {
  g_autoptr(GPtrArray) tried = verdict_versions(answer->verdict, G_MAXUINT);
  g_autoptr(GPtrArray) matching = catalog_select(home, answer->list, tried, typed, "tried", error);
  if (matching && matching->len == 1)
    *version = g_strdup(matching->pdata[0]);
  return *version || (matching && error_set(error, "a side is one version, not '%s'", typed));
}

static gboolean refuse_changed_output(const Question *question, const ProbeVerdict *answer,
                                      GError **error) {
  g_autofree char *summary = verdict_text_summary(answer->verdict);
  return error_set(error,
                   "no version of %s fails: %s. If one output is wrong, give --symptom with the "
                   "line that differs, which `cubisect first-bad %s` shows",
                   question->probe->name, summary, question->probe->name);
}

static gboolean pose_bounds(Question *question, const Home *home, const char *variant,
                            const BisectOptions *options, GError **error) {
  const ProbeVerdict *chosen = NULL;
  FOR_EACH (ProbeVerdict, answer, question->answers)
    if (is_picked(answer, variant) &&
        (!chosen || (!chosen->verdict->windows->len && answer->verdict->windows->len)))
      chosen = answer;
  if (chosen && chosen->verdict->status == STATUS_CHANGED)
    return refuse_changed_output(question, chosen, error);
  g_autofree char *good = NULL;
  g_autofree char *bad = NULL;
  if (!chosen || !read_bound(home, chosen, options->good, &good, error) ||
      !read_bound(home, chosen, options->bad, &bad, error))
    return FALSE;
  const int order = order_compare(chosen->verdict->series->order, good, bad);
  if (order)
    set_sides(question, order < 0 ? QUESTION_REGRESSION : QUESTION_FIX, chosen, good, chosen, bad);
  return order || error_set(error, "--good and --bad are both %s", good);
}

static gboolean leave_open(Question *question, const char *variant, GError **error) {
  const ProbeVerdict *passing = NULL;
  FOR_EACH (ProbeVerdict, answer, question->answers) {
    if (!is_picked(answer, variant))
      continue;
    if (answer->verdict->status == STATUS_INCONCLUSIVE) {
      set_sides(question, QUESTION_OPEN, NULL, NULL, answer, NULL);
      return TRUE;
    }
    if (!passing || passing->verdict->status != STATUS_CHANGED)
      passing = answer;
  }
  if (passing && passing->verdict->status == STATUS_CHANGED)
    return refuse_changed_output(question, passing, error);
  g_autofree char *summary =
      passing ? verdict_text_summary(passing->verdict) : g_strdup("was not tried");
  return error_set(error, "there is no failure to look into: %s %s", question->probe->name,
                   summary);
}

Question *question_choose(TrialRunner *runner, const Probe *probe, const char *variant,
                          const BisectOptions *options, guint *packed, GError **error) {
  if (!options->good != !options->bad)
    return error_null(error, "give both --good and --bad, or neither");
  g_autoptr(Question) question =
      STRUCT_NEW(Question, .home = runner->home, .probe = probe, .conditions = json_object(),
                 .arch = options->sweep.plan.arch, .answers = g_ptr_array_new());
  if (!trial_runner_machine(runner, error))
    return NULL;
  runner->packing = options->sweep.pack != NULL;
  read_verdicts(question, runner, options);
  gboolean posed = options->good ? pose_bounds(question, runner->home, variant, options, NULL)
                                 : pose_any(question, variant);
  if (!posed && sweep_first(question, runner, options, packed, error)) {
    if (options->good && question->answers->len && !*packed)
      posed = pose_bounds(question, runner->home, variant, options, error);
    else
      posed = (!*packed && pose_any(question, variant)) || leave_open(question, variant, error);
  }
  if (question->answer)
    pool_choose_like(runner, question->answer->verdict->series->conditions);
  return posed ? g_steal_pointer(&question) : NULL;
}

const char *question_baseline(const Question *question) {
  const Verdict *verdict = question->answer->verdict;
  const VersionResult *bad =
      question->bad.version ? verdict_result(verdict, question->bad.version) : NULL;
  return bad && bad->failure && bad->failure->kind == KIND_SLOWER ? verdict->series->baseline
                                                                  : NULL;
}

char *question_side_name(const Question *question, const Side *side) {
  return question->kind == QUESTION_VARIANTS
             ? g_strdup_printf("%s on %s %s", side->variant->name, question->list, side->version)
             : g_strdup_printf("%s %s", question->list, side->version);
}

char *question_key(const Question *question) {
  const Side *good = &question->good, *bad = &question->bad;
  g_autoptr(json_t) parts = json_pack(
      "[ss s?s? ss s? s O]", question->probe->options, question->axis,
      good->variant ? good->variant->name : NULL, good->version, bad->variant->name, bad->version,
      question->arch, json_get_text(question->answer->verdict->series->conditions, "gpu"),
      question->conditions);
  if (question_baseline(question))
    json_array_append_new(parts, json_text(question_baseline(question)));
  return json_line(parts);
}

Isolation *question_isolation(Db *db, const Question *question) {
  g_autofree char *key = question_key(question);
  return isolations_find(db, question->probe->name, question->probe->content, key);
}
