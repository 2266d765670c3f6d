// Many repros print their result and exit 0 whatever it is. Their output is compared here.
//
// A value or a line that differs between two trials of any one version is unsteady, and is ignored
// on all versions. What remains must be seen on several trials of both sides before it is reported.
#include "search/output_change.h"

#include "model/output.h"

enum { MOST_LINES_SHOWN = 10 };

typedef struct {
  VersionResult *result;
  GPtrArray *logs;
  Output *output; // of its latest log
} Sample;

static void sample_free(Sample *sample) {
  g_ptr_array_unref(sample->logs);
  output_free(sample->output);
  g_free(sample);
}

static gboolean any_printed(const GPtrArray *tested) {
  FOR_EACH (VersionResult, result, tested)
    FOR_EACH (Tally, tally, result->passing)
      if (tally->printed && tally->stage == STAGE_RUN)
        return TRUE;
  return FALSE;
}

// The first log is read too: if a version's output has changed over time, the version is not why.
static void read_logs(Sample *sample, gboolean several, const TrialLookup *lookup) {
  const GPtrArray *passing = sample->result->passing;
  g_ptr_array_set_size(sample->logs, 0);
  lookup->add_logs(lookup->data, ((Tally *)passing->pdata[passing->len - 1])->cell,
                   several ? OUTPUT_STEADY_TRIALS : 1, several, sample->logs);
  if (!sample->logs->len)
    list_add(sample->logs, "");
}

// NULL when every version last printed the very same text, which is the usual case.
static GPtrArray *take_samples(const GPtrArray *tested, const TrialLookup *lookup) {
  g_autoptr(GPtrArray) samples = LIST_OF(sample_free);
  gboolean all_equal = TRUE;
  FOR_EACH (VersionResult, result, tested) {
    Sample *sample = STRUCT_NEW(Sample, .result = result, .logs = list_new());
    g_ptr_array_add(samples, sample);
    read_logs(sample, FALSE, lookup);
    all_equal &= !strcmp(sample->logs->pdata[0], ((Sample *)samples->pdata[0])->logs->pdata[0]);
  }
  if (all_equal)
    return NULL;
  FOR_EACH (Sample, sample, samples)
    sample->output = output_read(sample->logs->pdata[0], sample->result->version);
  return g_steal_pointer(&samples);
}

static void note_unsteady(Sample *sample, GHashTable *unsteady, const TrialLookup *lookup) {
  if (sample->result->passes < 2 || sample->logs->len > 1)
    return;
  read_logs(sample, TRUE, lookup);
  FOR_EACH (char, log, sample->logs) {
    if (!strcmp(log, sample->logs->pdata[0]))
      continue;
    g_autoptr(Output) other = output_read(log, sample->result->version);
    g_autoptr(GPtrArray) differences = output_differences(sample->output, other);
    FOR_EACH (OutputDifference, difference, differences)
      g_hash_table_add(unsteady, g_strdup(difference->place));
  }
}

// The lines in which two versions differ, as in a diff. The caller frees the list.
static GPtrArray *steady_differences(const Sample *a, const Sample *b, GHashTable *unsteady) {
  GPtrArray *lines = list_new();
  g_autoptr(GPtrArray) differences = output_differences(a->output, b->output);
  FOR_EACH (OutputDifference, difference, differences) {
    if (g_hash_table_contains(unsteady, difference->place) ||
        g_hash_table_contains(unsteady, difference->pattern) || lines->len >= MOST_LINES_SHOWN)
      continue;
    g_autofree char *before =
        difference->before ? g_strconcat("- ", difference->before, NULL) : NULL;
    g_autofree char *after = difference->after ? g_strconcat("+ ", difference->after, NULL) : NULL;
    if (before)
      list_add_once(lines, before);
    if (after)
      list_add_once(lines, after);
  }
  return lines;
}

static gboolean differ(const Sample *a, const Sample *b, GHashTable *unsteady) {
  g_autoptr(GPtrArray) lines = steady_differences(a, b, unsteady);
  return lines->len > 0;
}

// Earlier logs are read only for versions that seem to differ from a neighbour.
static GHashTable *find_unsteady(const GPtrArray *samples, const TrialLookup *lookup) {
  GHashTable *unsteady = TABLE_OF(NULL);
  for (guint i = 1; i < samples->len; i++) {
    if (differ(samples->pdata[i - 1], samples->pdata[i], unsteady)) {
      note_unsteady(samples->pdata[i - 1], unsteady, lookup);
      note_unsteady(samples->pdata[i], unsteady, lookup);
    }
  }
  return unsteady;
}

// Neighbours that agree share a group. After a change, a version joins the first that it agrees
// with.
static gboolean sort_into_groups(const GPtrArray *samples, GHashTable *unsteady) {
  Sample **all = (Sample **)samples->pdata;
  gboolean several = FALSE;
  for (guint i = 1; i < samples->len; i++) {
    VersionResult *result = all[i]->result;
    result->output_group = all[i - 1]->result->output_group;
    g_autoptr(GPtrArray) lines = steady_differences(all[i - 1], all[i], unsteady);
    if (!lines->len)
      continue;
    several = TRUE;
    result->output_diff = g_steal_pointer(&lines);
    guint like = 0;
    while (like + 1 < i && (all[like]->result->output_group != like ||
                            like == result->output_group || differ(all[like], all[i], unsteady)))
      like++;
    result->output_group = like + 1 < i ? like : i;
  }
  return several;
}

// One change is checked at a time, since what turns out to be unsteady there settles the others.
static void ask_for_trials(Verdict *verdict, const GPtrArray *passing) {
  gboolean asked = FALSE;
  for (guint i = 1; i < passing->len && !asked; i++) {
    if (!((VersionResult *)passing->pdata[i])->output_diff)
      continue;
    for (guint side = i - 1; side <= i; side++) {
      const VersionResult *result = passing->pdata[side];
      if (result->passes >= OUTPUT_STEADY_TRIALS)
        continue;
      asked = TRUE;
      list_add(verdict->wanted, result->version);
      if (verdict->output_differs)
        list_add(verdict->unconfirmed, result->version);
    }
  }
}

void output_change_find(Verdict *verdict, const GPtrArray *tested, const char *bad,
                        const TrialLookup *lookup) {
  g_autoptr(GPtrArray) passing = g_ptr_array_new();
  FOR_EACH (VersionResult, result, tested)
    if (!result->failures && result->has_run)
      g_ptr_array_add(passing, result);
  if (passing->len < 2 || !lookup || !any_printed(passing))
    return;
  g_autoptr(GPtrArray) samples = take_samples(passing, lookup);
  if (!samples)
    return;
  g_autoptr(GHashTable) unsteady = find_unsteady(samples, lookup);
  // Where some version fails, that is the verdict. The groups still keep `compare` from saying
  // Safe.
  verdict->output_differs = sort_into_groups(samples, unsteady) && passing->len == tested->len;
  const VersionResult *first = passing->pdata[0], *last = passing->pdata[passing->len - 1];
  const guint good_group =
      g_strcmp0(first->version, bad) ? first->output_group : last->output_group;
  FOR_EACH (VersionResult, result, passing)
    result->output_differs = verdict->output_differs && result->output_group != good_group;
  ask_for_trials(verdict, passing);
}
