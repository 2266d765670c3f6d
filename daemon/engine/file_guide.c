// The bad bound is built as usual, and its log names a file. A search with --file then finds that
// file's boundary. It only guides: its trials have a row of their own, and both sides still get a
// whole build, because another file may fail on the version where this one compiles.
#include "engine/file_guide.h"

#include "base/progress.h"
#include "db/history.h"
#include "probe/load.h"
#include "probe/project.h"

// With fewer of either, the configuring that each version needs takes back the gain.
enum { FEWEST_SOURCES = 20, FEWEST_VERSIONS_LEFT = 4, MOST_BUILDS_AT_ONCE = 3 };

static gboolean may_pay(const TrialRunner *runner, const Probe *probe,
                        const BisectOptions *options) {
  if (!probe->project || probe->only_file || probe->slowdown.percent > 0 || !options->good ||
      !options->bad || options->budget || options->sweep.pack)
    return FALSE;
  return project_count_sources(probe) >= FEWEST_SOURCES &&
         (project_builds_in_parallel(probe) || runner->threads <= MOST_BUILDS_AT_ONCE);
}

// Gives the result of a search whose trials are kept, and whose answer is not shown.
static const BisectResult *search_aside(TrialRunner *runner, const Probe *probe,
                                        const BisectOptions *options, Bisection *aside,
                                        GError **error) {
  return bisect_run(runner, probe, options, aside, error)
             ? aside->results->pdata[aside->results->len - 1]
             : NULL;
}

static char *failing_file(Db *db, const Probe *probe, const BisectResult *result) {
  FOR_EACH (VersionResult, version, result->answer->verdict->results) {
    if (!version->failure || result->left < FEWEST_VERSIONS_LEFT)
      continue;
    g_autoptr(GPtrArray) trials = history_latest(db, &(Cell){.id = version->failure->cell});
    FOR_EACH (Trial, trial, trials)
      if (trial->outcome != OUTCOME_PASS)
        return project_failing_source(probe, trial->log);
  }
  return NULL;
}

GPtrArray *file_guide_find(TrialRunner *runner, const Probe *probe, const BisectOptions *options,
                           Bisection *bisection, GError **error) {
  g_autoptr(GPtrArray) sides = list_new();
  if (!may_pay(runner, probe, options))
    return g_steal_pointer(&sides);
  g_autoptr(Bisection) aside = bisection_new();
  BisectOptions guide = *options;
  guide.budget = 1;
  const BisectResult *result = search_aside(runner, probe, &guide, aside, error);
  g_autofree char *name = result ? failing_file(runner->db, probe, result) : NULL;
  g_autoptr(Overrides) overrides = overrides_read(probe->options);
  overrides->file = g_strdup(name);
  g_autoptr(Probe) narrowed = name ? probe_load(probe->path, overrides, NULL) : NULL;
  if (narrowed) {
    progress_say("%s: %s does not compile, so only that is compiled at first", probe->name, name);
    g_ptr_array_set_size(narrowed->uses, 0);
    list_extend(narrowed->uses, probe->uses);
    guide.budget = 0;
    guide.is_experiment = guide.is_guide = TRUE;
    guide.sweep.plan.variant = NULL;
    result = search_aside(runner, narrowed, &guide, aside, error);
  }
  bisection->installs += aside->installs;
  if (!result)
    return NULL;
  const GPtrArray *windows = result->answer->verdict->windows;
  const Window *window = narrowed && windows->len ? windows->pdata[0] : NULL;
  if (window && (window->first_bad || window->fixed_in)) {
    list_add(sides, window->first_bad ? window->last_good : window->fixed_in);
    list_add(sides, window->first_bad ? window->first_bad : window->last_bad);
    progress_say("%s: %s compiles with %s, and not with %s. Building the whole project with both; "
                 "--file %s asks about that file alone.",
                 probe->name, name, (char *)sides->pdata[0], (char *)sides->pdata[1], name);
  }
  return g_steal_pointer(&sides);
}
