#include "search/verdict_text.h"

#include <math.h>

enum { MOST_NAMED = 12, MOST_IN_SUMMARY = 3 };

// Rounded down, and never certain.
static double stated_confidence(const Verdict *verdict) {
  return fmin(floor(verdict->confidence * 1000), 999) / 1000;
}

char *verdict_text_versions(const GPtrArray *versions) {
  if (versions->len <= MOST_NAMED)
    return list_join(versions, ", ");
  return g_strdup_printf("%u versions from %s to %s", versions->len, (char *)versions->pdata[0],
                         (char *)versions->pdata[versions->len - 1]);
}

// The caller frees it. An edge is exact only if no version at all can lie in it.
static char *describe_gap(const GPtrArray *gap, gboolean exact) {
  if (exact)
    return g_strdup("");
  if (!gap->len)
    return g_strdup(" (others may lie between)");
  if (gap->len > MOST_IN_SUMMARY)
    return g_strdup_printf(" (%u between not tested)", gap->len);
  g_autofree char *names = list_join(gap, ", ");
  return g_strdup_printf(" (%s not tested)", names);
}

static char *describe_windows(const Verdict *verdict) {
  g_autoptr(GPtrArray) parts = list_new();
  const char *bad = verdict->output_differs ? "changed" : "bad";
  FOR_EACH (Window, window, verdict->windows) {
    g_autofree char *before = describe_gap(window->untested_before, window->exact_before);
    g_autofree char *after = describe_gap(window->untested_after, window->exact_after);
    if (window->first_bad)
      list_addf(parts, "last good %s, first %s %s%s", window->last_good, bad, window->first_bad,
                before);
    else
      list_addf(parts, "%s already on %s", bad, window->oldest_bad);
    if (window->fixed_in)
      list_addf(parts, "last %s %s, %s in %s%s", bad, window->last_bad,
                verdict->output_differs ? "changed back" : "fixed", window->fixed_in, after);
  }
  return list_join(parts, "; ");
}

static const char *verb_for_passing(const Verdict *verdict) {
  if (verdict->series->baseline)
    return "is no slower than its baseline";
  FOR_EACH (VersionResult, result, verdict->results) {
    if (result->has_run)
      return "passes";
    FOR_EACH (Tally, tally, result->passing)
      if (!strcmp(tally->reason, REJECTED_AS_WANTED))
        return "is rejected";
  }
  return "compiles";
}

static char *describe_uniform(const Verdict *verdict) {
  g_autoptr(GPtrArray) tested = verdict_versions(verdict, COUNTS_AS_TESTED);
  const char *verb = verdict->flaky ? "fails at times" : "fails";
  if (verdict->status == STATUS_GOOD)
    verb = verb_for_passing(verdict);
  const char *first = tested->pdata[0], *last = tested->pdata[tested->len - 1];
  if (tested->len == 1)
    return g_strdup_printf("%s on %s, the only version tested", verb, first);
  return g_strdup_printf("%s on all %u tested, %s to %s", verb, tested->len, first, last);
}

static const char *const doubt_words[][2] = {
    [DOUBT_NO_EVIDENCE] = {"no version could be tested",
                           "`cubisect sweep` tries every installed version."},
    [DOUBT_WAITING] = {"waiting for a GPU",
                       "Run it on a machine with a GPU, or carry the work to one with --pack."},
    [DOUBT_UNLIKE] = {"versions differ only under unlike conditions",
                      "Sweep both sides with one driver, GPU, architecture and host compiler."},
    [DOUBT_UNCONFIRMED] = {"a boundary is not confirmed",
                           "Sweep again, so that the versions on both sides are tried in one run."},
    [DOUBT_FLAKY] = {"flaky, with too few trials to tell",
                     "`cubisect bisect` spends trials where they settle it."},
    [DOUBT_NOISE] = {"the values differ by no more than their noise",
                     "Set the limit clear of the good values, or use a quieter machine."},
    [DOUBT_ORDER] = {"the names of the builds do not tell their order",
                     "Rename them, or set `order` in the axis's section of cubisect.ini."},
    [DOUBT_ERRORS] = {"the versions after the last pass give only errors",
                      "`cubisect show` gives their logs."},
    [DOUBT_SLOPE] = {"it is a slope, not a step: several versions each lose a little",
                     "A smaller --slower finds the largest of the losses."},
    [DOUBT_BASELINE] = {"a version is faster than the baseline, and later ones may have lost that",
                        "Sweep again, which makes the faster version the baseline."},
    [DOUBT_BOUNDS] = {"the trials contradict a bound", "Correct the bound, or leave it out."},
    [DOUBT_BUDGET] = {"the budget of trials is spent", "Run it again with a larger --budget."},
    [DOUBT_STALLED] = {"the trials that are needed keep erring",
                       "`cubisect show` gives their logs."},
};

static const char *mend_for(Outcome outcome) {
  return outcome == OUTCOME_WAITING ? "it needs a GPU; run it on one, or use --pack" : "";
}

// Names the versions whose latest trial came out as `outcome` and told nothing, and the newest
// reason.
static void add_untested(GString *sentence, const Verdict *verdict, Outcome outcome,
                         const char *label) {
  g_autoptr(GPtrArray) versions = list_new();
  const char *reason = "";
  gboolean older_tested = FALSE;
  FOR_EACH (VersionResult, result, verdict->results) {
    const Tally *latest = result->latest;
    // It is no gap in the answer that an old version lacks what came later.
    const gboolean too_old = latest->kind == KIND_MISSING && !older_tested &&
                             verdict->doubt != DOUBT_NO_EVIDENCE && !result->passes;
    const gboolean counts = outcome == OUTCOME_FAIL && result->counts_as != COUNTS_AS_DIFFERENT;
    older_tested |= result->passes || result->failures;
    if (latest->outcome != outcome || too_old || counts)
      continue;
    list_add(versions, result->version);
    reason = *latest->reason ? latest->reason : mend_for(outcome);
  }
  g_autofree char *names = versions->len <= MOST_IN_SUMMARY
                               ? list_join(versions, ", ")
                               : g_strdup_printf("%u versions", versions->len);
  if (versions->len)
    g_string_append_printf(sentence, "; %s %s: %s", label, names, reason);
}

static char *describe_answer(const Verdict *verdict) {
  if (verdict->status == STATUS_GOOD || verdict->status == STATUS_BAD)
    return describe_uniform(verdict);
  if (verdict->status != STATUS_INCONCLUSIVE)
    return describe_windows(verdict);
  return g_strdup(verdict->results->len || verdict->doubt != DOUBT_NO_EVIDENCE
                      ? doubt_words[verdict->doubt][0]
                      : "not tried yet");
}

char *verdict_text_summary(const Verdict *verdict) {
  g_autofree char *answer = describe_answer(verdict);
  GString *sentence = g_string_new(answer);
  if (verdict->outage)
    g_string_append(sentence, "; it used to pass on the same versions, so check the machine");
  if (verdict->status == STATUS_GOOD || verdict->status == STATUS_BAD ||
      verdict->doubt == DOUBT_NO_EVIDENCE)
    add_untested(sentence, verdict, OUTCOME_FAIL, "fails in another way on");
  g_autoptr(GPtrArray) unsettled = verdict_versions(verdict, COUNTS_AS_BIT(COUNTS_AS_UNSETTLED));
  if (unsettled->len)
    g_string_append_printf(sentence, "; unsettled up to %s, which `cubisect bisect` can mend",
                           (char *)unsettled->pdata[unsettled->len - 1]);
  add_untested(sentence, verdict, OUTCOME_SKIP, "skipped on");
  add_untested(sentence, verdict, OUTCOME_ERROR, "could not be tried on");
  // A regression stands without a GPU, but "good" and "fixed" say less than they seem to.
  if (verdict->status == STATUS_GOOD || verdict->status == STATUS_FIXED)
    add_untested(sentence, verdict, OUTCOME_WAITING, "compiled but not run on");
  return g_string_free(sentence, FALSE);
}

static void add_gap(GPtrArray *lines, const char *low, const char *high, const GPtrArray *gap) {
  g_autofree char *names = verdict_text_versions(gap);
  if (gap->len > MOST_IN_SUMMARY) // the summary names fewer
    list_addf(lines, "Untested between %s and %s: %s", low, high, names);
}

static void add_window(GPtrArray *lines, const Window *window) {
  add_gap(lines, window->last_good, window->first_bad, window->untested_before);
  for (guint i = 0; i < window->signatures->len; i++) {
    const VersionResult *result = window->signatures->pdata[i];
    list_addf(lines, "%s %s (%s at %s): %s", i ? "The failure changes on" : "Fails on",
              result->version, kind_names[result->failure->kind],
              stage_names[result->failure->stage], result->failure->reason);
  }
  add_gap(lines, window->last_bad, window->fixed_in, window->untested_after);
}

static void add_output_changes(GPtrArray *lines, const Verdict *verdict) {
  FOR_EACH (VersionResult, result, verdict->results) {
    if (!result->output_diff)
      continue;
    list_addf(lines, "The output changes on %s:", result->version);
    FOR_EACH (char, line, result->output_diff)
      list_addf(lines, "  %s", line);
  }
  if (verdict->status == STATUS_CHANGED)
    list_add(lines, "Every version exits 0. If one output is wrong, match it with --symptom.");
}

static void add_warnings(GPtrArray *lines, const Verdict *verdict) {
  gboolean used_to_pass = FALSE;
  FOR_EACH (VersionResult, result, verdict->results) {
    g_autoptr(GDateTime) time =
        result->passed_until && !used_to_pass
            ? g_date_time_new_from_unix_local(result->passed_until / G_USEC_PER_SEC)
            : NULL;
    g_autofree char *day = time ? g_date_time_format(time, "%F %R") : NULL;
    if (day)
      list_addf(lines, "%s passed until %s, and is unchanged since; the machine may have changed.",
                result->version, day);
    used_to_pass |= day != NULL;
  }
  const Window *only = verdict->status == STATUS_BAD ? verdict->windows->pdata[0] : NULL;
  if (only && only->signatures->len == 1 && !verdict->flaky && !used_to_pass)
    list_add(lines,
             "No version passes, so this shows no bug in any. First check the probe itself.");
}

// One line for each run of versions that were left out for one reason.
static void add_left_out(GPtrArray *lines, const Verdict *verdict, CountsAs counts_as,
                         const char *label) {
  g_autoptr(GPtrArray) versions = verdict_versions(verdict, COUNTS_AS_BIT(counts_as));
  for (guint i = 0; i < versions->len;) {
    const char *reason = verdict_result(verdict, versions->pdata[i])->latest->reason;
    g_autoptr(GPtrArray) run = list_new();
    for (; i < versions->len &&
           !strcmp(verdict_result(verdict, versions->pdata[i])->latest->reason, reason);
         i++)
      list_add(run, versions->pdata[i]);
    g_autofree char *names = verdict_text_versions(run);
    list_addf(lines, "%s %s%s%s", label, names, *reason ? ": " : "", reason);
  }
}

// The share of trials that fail on the bad versions, or -1 when there are none.
static double failure_rate(const Verdict *verdict) {
  double failures = 0, trials = 0;
  FOR_EACH (VersionResult, result, verdict->results) {
    if (result->counts_as == COUNTS_AS_BAD && !verdict->output_differs) {
      failures += result->failures;
      trials += result->failures + result->passes;
    }
  }
  return trials > 0 ? failures / trials : -1;
}

static void add_flakiness(GPtrArray *lines, const Verdict *verdict) {
  g_autoptr(GPtrArray) uneven = list_new();
  FOR_EACH (VersionResult, result, verdict->results)
    if (result->passes && result->failures)
      list_addf(uneven, "%s (%d of %d)", result->version, result->failures,
                result->passes + result->failures);
  g_autofree char *names = verdict_text_versions(uneven);
  if (uneven->len)
    list_addf(lines, "Fails only at times on %s", names);
  if (uneven->len && failure_rate(verdict) >= 0)
    list_addf(lines, "The bad versions fail %.0f%% of their trials", 100 * failure_rate(verdict));
}

// The values on both sides of each boundary, or at both ends when there is none.
static void add_values(GPtrArray *lines, const Verdict *verdict) {
  g_autoptr(GPtrArray) measured = g_ptr_array_new();
  FOR_EACH (VersionResult, result, verdict->results)
    if (result->measured.count)
      g_ptr_array_add(measured, result);
  g_autoptr(GPtrArray) values = list_new();
  VersionResult **all = (VersionResult **)measured->pdata;
  for (guint i = 0; i < measured->len; i++) {
    const Stats *stats = &all[i]->measured;
    if (i && i + 1 < measured->len && verdict->doubt != DOUBT_SLOPE &&
        all[i - 1]->counts_as == all[i]->counts_as && all[i + 1]->counts_as == all[i]->counts_as)
      continue;
    g_autofree char *noise = stats_deviation(stats) > 1e-6 * stats_mean(stats)
                                 ? g_strdup_printf(" (sd %.2g)", stats_deviation(stats))
                                 : NULL;
    list_addf(values, "%.4g%s on %s", stats_mean(stats), noise ? noise : "", all[i]->version);
  }
  g_autofree char *joined = list_join(values, ", ");
  if (values->len && verdict->series->baseline)
    list_addf(lines, "Ratio to the baseline %s: %s", verdict->series->baseline, joined);
  else if (values->len)
    list_addf(lines, "Measured %s: %s", all[0]->limit, joined);
}

GPtrArray *verdict_text_details(const Verdict *verdict) {
  GPtrArray *lines = list_new();
  if (verdict->doubt != DOUBT_NONE)
    list_add(lines, doubt_words[verdict->doubt][1]);
  if (verdict->unlike)
    list_addf(lines, "%s came out differently, under other conditions.", verdict->unlike);
  g_autofree char *seen = describe_windows(verdict);
  if (verdict->doubt == DOUBT_WAITING && *seen && verdict->stage == STAGE_COMPILE)
    list_add(lines,
             "To ask only what compiles, add 'probe.stage: compile' (for nvcc, --flags=-c).");
  else if (verdict->doubt != DOUBT_NONE && verdict->doubt != DOUBT_SLOPE && *seen)
    list_addf(lines, "So far, and not to be relied on: %s", seen);
  FOR_EACH (Window, window, verdict->windows)
    add_window(lines, window);
  add_output_changes(lines, verdict);
  add_warnings(lines, verdict);
  add_values(lines, verdict);
  add_flakiness(lines, verdict);
  add_left_out(lines, verdict, COUNTS_AS_DIFFERENT, "Fails in another way on");
  add_left_out(lines, verdict, COUNTS_AS_SKIPPED, "Skipped on");
  add_left_out(lines, verdict, COUNTS_AS_ERROR, "Could not be tried on");
  add_left_out(lines, verdict, COUNTS_AS_WAITING, "Waiting for a GPU:");
  g_autoptr(GPtrArray) tested = verdict_versions(verdict, COUNTS_AS_TESTED);
  g_autofree char *names = verdict_text_versions(tested);
  if (tested->len)
    list_addf(lines, "Tested %s; confidence %.1f%%", names, 100 * stated_confidence(verdict));
  return lines;
}

char *verdict_text_conditions(const Verdict *verdict) {
  static const char *const unlabelled[] = {"arch", "gpu", "host_compiler"};
  g_autoptr(json_t) conditions = json_deep_copy(verdict->series->conditions);
  g_autoptr(GPtrArray) parts = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(unlabelled); i++) {
    if (*json_get_text(conditions, unlabelled[i]))
      list_add(parts, json_get_text(conditions, unlabelled[i]));
    json_object_del(conditions, unlabelled[i]);
  }
  FOR_MEMBER (axis, version, conditions) {
    if (json_is_string(version))
      list_addf(parts, "%s %s", axis, json_string_value(version));
  }
  return list_join(parts, ", ");
}

static json_t *window_json(const Window *window) {
  json_t *signatures = json_array();
  FOR_EACH (VersionResult, result, window->signatures)
    json_array_append_new(signatures,
                          json_pack("{ss ss ss ss ss}", "from", result->version, "stage",
                                    stage_names[result->failure->stage], "kind",
                                    kind_names[result->failure->kind], "signature",
                                    result->failure->signature, "reason", result->failure->reason));
  return json_pack("{ss? ss? ss? ss? so so so}", "last_good", window->last_good, "first_bad",
                   window->first_bad, "last_bad", window->last_bad, "fixed_in", window->fixed_in,
                   "untested_before", json_list(window->untested_before), "untested_after",
                   json_list(window->untested_after), "signatures", signatures);
}

static json_t *measured_json(const VersionResult *result) {
  const Stats *stats = &result->measured;
  return stats->count ? json_pack("{ss si sf sf}", "name", result->limit, "count", stats->count,
                                  "mean", stats_mean(stats), "deviation", stats_deviation(stats))
                      : json_null();
}

static const char *counts_as_name(const VersionResult *result) {
  return result->output_differs ? status_names[STATUS_CHANGED] : counts_as_names[result->counts_as];
}

static json_t *output_changes_json(const Verdict *verdict) {
  json_t *changes = json_array();
  FOR_EACH (VersionResult, result, verdict->results)
    if (result->output_diff)
      json_array_append_new(changes, json_pack("{ss so}", "version", result->version, "lines",
                                               json_list(result->output_diff)));
  return changes;
}

static json_t *readings_json(const Verdict *verdict) {
  json_t *array = json_array();
  FOR_EACH (VersionResult, result, verdict->results)
    json_array_append_new(array,
                          json_pack("{ss ss si si so ss}", "version", result->version, "counts_as",
                                    counts_as_name(result), "passes", result->passes, "failures",
                                    result->failures, "measured", measured_json(result), "reason",
                                    (result->failure ? result->failure : result->latest)->reason));
  return array;
}

json_t *verdict_text_json(const Verdict *verdict, const char *variant) {
  // An inconclusive verdict names no version where a script would take it for the answer.
  const gboolean sure = verdict->status != STATUS_INCONCLUSIVE;
  json_t *windows = json_array(), *suspected = json_array();
  FOR_EACH (Window, window, verdict->windows)
    json_array_append_new(sure ? windows : suspected, window_json(window));
  const Window *newest =
      sure && verdict->windows->len ? verdict->windows->pdata[verdict->windows->len - 1] : NULL;
  g_autofree char *summary = verdict_text_summary(verdict);
  json_t *json =
      json_pack("{ss ss ss sf ss ss? sO ss? ss? ss? so so so}", "variant", variant, "axis",
                verdict->series->axis, "status", status_names[verdict->status], "confidence",
                stated_confidence(verdict), "summary", summary, "doubt",
                sure ? NULL : doubt_names[verdict->doubt], "held", verdict->series->conditions,
                "last_good", newest ? newest->last_good : NULL, "first_bad",
                newest ? newest->first_bad : NULL, "fixed_in", newest ? newest->fixed_in : NULL,
                "untested", newest ? json_list(newest->untested_before) : json_array(), "windows",
                windows, "suspected_windows", suspected);
  static const struct {
    const char *name;
    guint counts_as_bits;
  } groups[] = {{"tested", COUNTS_AS_TESTED},
                {"skipped", COUNTS_AS_BIT(COUNTS_AS_SKIPPED)},
                {"failed_differently", COUNTS_AS_BIT(COUNTS_AS_DIFFERENT)},
                {"errors", COUNTS_AS_BIT(COUNTS_AS_ERROR)},
                {"waiting", COUNTS_AS_BIT(COUNTS_AS_WAITING)}};
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
    g_autoptr(GPtrArray) versions = verdict_versions(verdict, groups[i].counts_as_bits);
    json_object_set_new(json, groups[i].name, json_list(versions));
  }
  const double rate = failure_rate(verdict);
  json_object_set_new(json, "failure_rate", rate < 0 ? json_null() : json_real(rate));
  json_object_set_new(json, "baseline", json_text(verdict->series->baseline));
  json_object_set_new(json, "output_changes", output_changes_json(verdict));
  json_object_set_new(json, "versions", readings_json(verdict));
  return json;
}
