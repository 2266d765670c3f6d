#include "search/wording.h"

#include "base/list.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMED = 12 };

// Rounded down, and never certain.
static double stated_confidence(const Verdict *verdict) {
  return fmin(floor(verdict->confidence * 1000), 999) / 1000;
}

char *wording_versions(const GPtrArray *versions) {
  if (versions->len <= MOST_NAMED)
    return list_join(versions, ", ");
  return g_strdup_printf("%u versions from %s to %s", versions->len, (char *)versions->pdata[0],
                         (char *)versions->pdata[versions->len - 1]);
}

// An edge with a gap is never said to be "in" a version.
static void add_edge(GPtrArray *parts, const char *what, const char *before, const char *after,
                     gboolean exact) {
  if (!exact)
    list_addf(parts, "%s after %s, by %s", what, before, after);
  else
    list_addf(parts, "%s in %s", what, after);
}

static char *describe_windows(const Verdict *verdict) {
  g_autoptr(GPtrArray) parts = list_new();
  FOR_EACH (Window, window, verdict->windows) {
    if (window->first_bad)
      add_edge(parts, "bad", window->last_good, window->first_bad, window->exact_before);
    else
      list_addf(parts, "bad already on %s", window->oldest_bad);
    if (window->fixed_in)
      add_edge(parts, "fixed", window->last_bad, window->fixed_in, window->exact_after);
  }
  return list_join(parts, "; ");
}

static char *describe_uniform(const Verdict *verdict) {
  g_autoptr(GPtrArray) tested = verdict_versions(verdict, STANDINGS_TESTED);
  g_autoptr(GPtrArray) others = verdict_versions(verdict, STANDING_BIT(STANDING_DIFFERENT));
  const char *verb = verdict->status == STATUS_GOOD ? "passes"
                     : verdict->flaky               ? "fails at times"
                                                    : "fails";
  const char *first = tested->pdata[0], *last = tested->pdata[tested->len - 1];
  g_autofree char *rest =
      others->len ? g_strdup_printf("; %u more fail in another way", others->len) : g_strdup("");
  if (tested->len == 1)
    return g_strdup_printf("%s on %s, the only version tested%s", verb, first, rest);
  return g_strdup_printf("%s on all %u tested, %s to %s%s", verb, tested->len, first, last, rest);
}

static const char *const doubt_words[][2] = {
    [DOUBT_NO_EVIDENCE] = {"no version passed or failed as hunted",
                           "`cubisect sweep` tries every installed version."},
    [DOUBT_WAITING] = {"waiting for a GPU",
                       "Run it on a machine with a GPU, or carry the work to one with --pack."},
    [DOUBT_UNLIKE] = {"versions differ only under unlike conditions",
                      "Sweep both sides with one driver, GPU, architecture and host compiler."},
    [DOUBT_UNCONFIRMED] = {"a boundary is not confirmed",
                           "Sweep again, with the versions on both sides installed."},
    [DOUBT_FLAKY] = {"flaky, with too few trials to tell",
                     "`cubisect bisect` spends trials where they settle it."},
    [DOUBT_NOISE] = {"the values differ by no more than their noise",
                     "Set the limit clear of the good values, or use a quieter machine."},
    [DOUBT_ORDER] = {"the names of the builds do not tell their order",
                     "Rename them, or set `order` in the axis's section of cubisect.ini."},
    [DOUBT_BOUNDS] = {"the trials contradict a bound", "Correct the bound, or leave it out."},
    [DOUBT_BUDGET] = {"the budget of trials is spent", "Run it again with a larger --budget."},
    [DOUBT_STALLED] = {"the trials that are needed keep erring",
                       "`cubisect show` gives their logs."},
};

char *wording_summary(const Verdict *verdict) {
  if (verdict->status == STATUS_INCONCLUSIVE)
    return g_strdup(verdict->readings->len || verdict->doubt != DOUBT_NO_EVIDENCE
                        ? doubt_words[verdict->doubt][0]
                        : "not tried yet");
  return verdict->status == STATUS_GOOD || verdict->status == STATUS_BAD
             ? describe_uniform(verdict)
             : describe_windows(verdict);
}

static void add_gap(GPtrArray *lines, const char *low, const char *high, const GPtrArray *gap) {
  g_autofree char *names = wording_versions(gap);
  if (gap->len)
    list_addf(lines, "Untested between %s and %s: %s", low, high, names);
}

static void add_window(GPtrArray *lines, const Window *window) {
  add_gap(lines, window->last_good, window->first_bad, window->untested_before);
  for (guint i = 0; i < window->signatures->len; i++) {
    const Reading *reading = window->signatures->pdata[i];
    list_addf(lines, "%s %s (%s at %s): %s", i ? "The failure changes on" : "Fails on",
              reading->version, kind_names[reading->failure->kind],
              stage_names[reading->failure->stage], reading->failure->reason);
  }
  add_gap(lines, window->last_bad, window->fixed_in, window->untested_after);
}

// One line for each run of versions that were left out for one reason.
static void add_left_out(GPtrArray *lines, const Verdict *verdict, Standing standing,
                         const char *label) {
  g_autoptr(GPtrArray) versions = verdict_versions(verdict, STANDING_BIT(standing));
  for (guint i = 0; i < versions->len;) {
    const char *reason = verdict_reading(verdict, versions->pdata[i])->latest->reason;
    g_autoptr(GPtrArray) run = list_new();
    for (; i < versions->len &&
           !strcmp(verdict_reading(verdict, versions->pdata[i])->latest->reason, reason);
         i++)
      list_add(run, versions->pdata[i]);
    g_autofree char *names = wording_versions(run);
    list_addf(lines, "%s %s%s%s", label, names, *reason ? ": " : "", reason);
  }
}

// The share of trials that fail on the bad versions, or -1 when there are none.
static double failure_rate(const Verdict *verdict) {
  double failures = 0, trials = 0;
  FOR_EACH (Reading, reading, verdict->readings) {
    if (reading->standing == STANDING_BAD) {
      failures += reading->failures;
      trials += reading->failures + reading->passes;
    }
  }
  return trials > 0 ? failures / trials : -1;
}

static void add_flakiness(GPtrArray *lines, const Verdict *verdict) {
  g_autoptr(GPtrArray) uneven = list_new();
  FOR_EACH (Reading, reading, verdict->readings)
    if (reading->passes && reading->failures)
      list_addf(uneven, "%s (%d of %d)", reading->version, reading->failures,
                reading->passes + reading->failures);
  g_autofree char *names = wording_versions(uneven);
  if (uneven->len)
    list_addf(lines, "Fails only at times on %s", names);
  if (uneven->len && failure_rate(verdict) >= 0)
    list_addf(lines, "The bad versions fail %.0f%% of their trials", 100 * failure_rate(verdict));
}

// The values on both sides of each boundary, or at both ends when there is none.
static void add_values(GPtrArray *lines, const Verdict *verdict) {
  g_autoptr(GPtrArray) measured = g_ptr_array_new();
  FOR_EACH (Reading, reading, verdict->readings)
    if (reading->measured.count)
      g_ptr_array_add(measured, reading);
  g_autoptr(GPtrArray) values = list_new();
  Reading **all = (Reading **)measured->pdata;
  for (guint i = 0; i < measured->len; i++) {
    const Spread *spread = &all[i]->measured;
    if (i && i + 1 < measured->len && all[i - 1]->standing == all[i]->standing &&
        all[i + 1]->standing == all[i]->standing)
      continue;
    g_autofree char *noise = spread_deviation(spread) > 1e-6 * spread_mean(spread)
                                 ? g_strdup_printf(" (sd %.2g)", spread_deviation(spread))
                                 : NULL;
    list_addf(values, "%.4g%s on %s", spread_mean(spread), noise ? noise : "", all[i]->version);
  }
  g_autofree char *joined = list_join(values, ", ");
  if (values->len)
    list_addf(lines, "Measured %s: %s", all[0]->limit, joined);
}

GPtrArray *wording_details(const Verdict *verdict) {
  GPtrArray *lines = list_new();
  if (verdict->doubt != DOUBT_NONE)
    list_add(lines, doubt_words[verdict->doubt][1]);
  if (verdict->unlike)
    list_addf(lines, "%s came out differently, under other conditions.", verdict->unlike);
  g_autofree char *seen = describe_windows(verdict);
  if (verdict->doubt == DOUBT_WAITING && *seen && verdict->stage == STAGE_COMPILE)
    list_add(lines,
             "To ask only what compiles, add 'probe.stage: compile' (for nvcc, --flags=-c).");
  else if (verdict->doubt != DOUBT_NONE && *seen)
    list_addf(lines, "So far, and not to be relied on: %s", seen);
  FOR_EACH (Window, window, verdict->windows)
    add_window(lines, window);
  add_values(lines, verdict);
  add_flakiness(lines, verdict);
  add_left_out(lines, verdict, STANDING_DIFFERENT, "Fails in another way on");
  add_left_out(lines, verdict, STANDING_SKIPPED, "Skipped on");
  add_left_out(lines, verdict, STANDING_ERROR, "Could not be tried on");
  add_left_out(lines, verdict, STANDING_WAITING, "Waiting for a GPU:");
  g_autoptr(GPtrArray) tested = verdict_versions(verdict, STANDINGS_TESTED);
  g_autofree char *names = wording_versions(tested);
  if (tested->len)
    list_addf(lines, "Tested %s; confidence %.1f%%", names, 100 * stated_confidence(verdict));
  return lines;
}

char *wording_held(const Verdict *verdict) {
  static const char *const unlabelled[] = {"arch", "gpu", "host_compiler"};
  g_autoptr(json_t) held = json_deep_copy(verdict->series->held);
  g_autoptr(GPtrArray) parts = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(unlabelled); i++) {
    if (*json_get_text(held, unlabelled[i]))
      list_add(parts, json_get_text(held, unlabelled[i]));
    json_object_del(held, unlabelled[i]);
  }
  const char *axis = NULL;
  json_t *version = NULL;
  json_object_foreach (held, axis, version) {
    if (json_is_string(version))
      list_addf(parts, "%s %s", axis, json_string_value(version));
  }
  return list_join(parts, ", ");
}

static json_t *window_json(const Window *window) {
  json_t *signatures = json_array();
  FOR_EACH (Reading, reading, window->signatures)
    json_array_append_new(signatures, json_pack("{ss ss ss ss ss}", "from", reading->version,
                                                "stage", stage_names[reading->failure->stage],
                                                "kind", kind_names[reading->failure->kind],
                                                "signature", reading->failure->signature, "reason",
                                                reading->failure->reason));
  return json_pack("{ss? ss? ss? ss? so so so}", "last_good", window->last_good, "first_bad",
                   window->first_bad, "last_bad", window->last_bad, "fixed_in", window->fixed_in,
                   "untested_before", json_list(window->untested_before), "untested_after",
                   json_list(window->untested_after), "signatures", signatures);
}

static json_t *measured_json(const Reading *reading) {
  const Spread *spread = &reading->measured;
  return spread->count
             ? json_pack("{ss si sf sf}", "name", reading->limit, "count", spread->count, "mean",
                         spread_mean(spread), "deviation", spread_deviation(spread))
             : json_null();
}

static json_t *readings_json(const Verdict *verdict) {
  json_t *array = json_array();
  FOR_EACH (Reading, reading, verdict->readings)
    json_array_append_new(
        array, json_pack("{ss ss si si so ss}", "version", reading->version, "counts_as",
                         standing_names[reading->standing], "passes", reading->passes, "failures",
                         reading->failures, "measured", measured_json(reading), "reason",
                         (reading->failure ? reading->failure : reading->latest)->reason));
  return array;
}

json_t *wording_json(const Verdict *verdict, const char *variant) {
  // An inconclusive verdict names no version where a script would take it for the answer.
  const gboolean sure = verdict->status != STATUS_INCONCLUSIVE;
  json_t *windows = json_array(), *suspected = json_array();
  FOR_EACH (Window, window, verdict->windows)
    json_array_append_new(sure ? windows : suspected, window_json(window));
  const Window *newest =
      sure && verdict->windows->len ? verdict->windows->pdata[verdict->windows->len - 1] : NULL;
  g_autofree char *summary = wording_summary(verdict);
  json_t *json =
      json_pack("{ss ss ss sf ss ss? sO ss? ss? ss? so so so}", "variant", variant, "axis",
                verdict->series->axis, "status", status_names[verdict->status], "confidence",
                stated_confidence(verdict), "summary", summary, "doubt",
                sure ? NULL : doubt_names[verdict->doubt], "held", verdict->series->held,
                "last_good", newest ? newest->last_good : NULL, "first_bad",
                newest ? newest->first_bad : NULL, "fixed_in", newest ? newest->fixed_in : NULL,
                "untested", newest ? json_list(newest->untested_before) : json_array(), "windows",
                windows, "suspected_windows", suspected);
  static const struct {
    const char *name;
    guint standings;
  } groups[] = {{"tested", STANDINGS_TESTED},
                {"skipped", STANDING_BIT(STANDING_SKIPPED)},
                {"failed_differently", STANDING_BIT(STANDING_DIFFERENT)},
                {"errors", STANDING_BIT(STANDING_ERROR)},
                {"waiting", STANDING_BIT(STANDING_WAITING)}};
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
    g_autoptr(GPtrArray) versions = verdict_versions(verdict, groups[i].standings);
    json_object_set_new(json, groups[i].name, json_list(versions));
  }
  const double rate = failure_rate(verdict);
  json_object_set_new(json, "failure_rate", rate < 0 ? json_null() : json_real(rate));
  json_object_set_new(json, "versions", readings_json(verdict));
  return json;
}
