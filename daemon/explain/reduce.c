// A probe is reduced as a copy that stands alone. A replay's launch shrinks first, then whole
// pieces of code go, with the memory that they used, and C-Vise works on the rest. The output is
// always the best so far.
#include "explain/reduce.h"

#include "base/progress.h"
#include "base/stop.h"
#include "explain/reduce_coarse.h"
#include "explain/reduce_cvise.h"
#include "explain/reduce_replay.h"
#include "probe/source.h"

#include <sys/stat.h>

static char *choose_output(const Probe *probe, gboolean is_folder, const char *output,
                           GError **error) {
  g_autofree char *parent = probe->folder ? g_path_get_dirname(probe->dir) : g_strdup(probe->dir);
  g_autofree char *path = output ? g_strdup(output)
                                 : g_strdup_printf("%s/%s-reduced%s", parent, probe->name,
                                                   is_folder ? "" : strrchr(probe->file, '.'));
  if (lstat(path, &(struct stat){0}) == 0)
    return error_null(error, "%s already exists; move it away, or name another with --output",
                      path);
  return g_steal_pointer(&path);
}

static gboolean check_question(const Question *question, GError **error) {
  const Probe *probe = question->probe;
  if (probe->slowdown.percent > 0)
    return error_set(error, "a slowdown cannot be reduced, since taking code out changes its time");
  if (probe->project)
    return error_set(error, "%s is a project; `cubisect isolate %s` makes a probe of it to reduce",
                     probe->name, probe->name);
  if (!probe->kind->compiled)
    return error_set(error, "only CUDA and PTX can be reduced, and %s is a %s", probe->name,
                     probe->kind->name);
  return question->good.variant ||
         error_set(
             error,
             "reducing needs a version that passes and one that fails; see `cubisect first-bad %s`",
             probe->name);
}

// Says whether there is nothing more to try.
static gboolean run_passes(Reducer *reducer) {
  g_autofree char *cvise = g_find_program_in_path("cvise");
  reduce_replay_launch(reducer);
  reduce_coarse(reducer);
  reduce_replay_memory(reducer);
  if (cvise)
    reduce_cvise(reducer);
  else
    progress_say(
        "C-Vise would make it smaller still; on Debian or Ubuntu, install the package cvise");
  reduce_replay_launch(reducer);
  reduce_replay_memory(reducer);
  return cvise && reducer_is_going(reducer);
}

// One file was asked for, so its headers have to go into it.
static gboolean join_headers(Reducer *reducer) {
  g_autofree char *place = scratch_subdir(reducer->scratch, &reducer->error);
  Reducer joining = *reducer;
  joining.path = place;
  joining.is_folder = TRUE;
  if (place)
    reduce_coarse_join(&joining);
  reducer->best = joining.best;
  reducer->error = joining.error;
  return !reducer->error &&
         (reducer->best->len == 1 ||
          error_set(&reducer->error,
                    "it does not fit in one file, so give --output a folder's name"));
}

gboolean reduce_run(TrialRunner *runner, const Question *question, const Overrides *overrides,
                    const char *output, double seconds, Reduction *reduction, GError **error) {
  const Probe *probe = question->probe;
  g_autoptr(ProbeCopy) copy =
      check_question(question, error) ? probe_copy_new(probe, NULL, error) : NULL;
  if (!copy)
    return FALSE;
  GPtrArray *files = probe_copy_files(copy);
  const gboolean is_folder =
      probe->folder || (files->len > 1 && !(output && source_is_code(output)));
  g_autofree char *header = probe_copy_directives(copy, overrides);
  reduction->path = choose_output(probe, is_folder, output, error);
  g_autoptr(ReducePredicate) predicate =
      reduction->path ? reduce_predicate_new(runner, question, header, files, error) : NULL;
  if (!predicate)
    return FALSE;
  Reducer reducer = {.predicate = predicate,
                     .probe = probe,
                     .scratch = runner->scratch->path,
                     .threads = runner->threads,
                     .best = g_ptr_array_ref(files),
                     .header = header,
                     .path = reduction->path,
                     .is_folder = is_folder};
  reduction->lines_before = reducer_lines(&reducer);
  if ((is_folder || files->len == 1 || join_headers(&reducer)) &&
      reduce_predicate_write(probe, header, reducer.best, NULL, reducer.path, is_folder,
                             &reducer.error)) {
    reducer.deadline =
        seconds > 0 ? g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC) : 0;
    reduction->finished = run_passes(&reducer);
  }
  reduction->lines_after = reducer_lines(&reducer);
  reduction->candidates = reducer.candidates;
  g_ptr_array_unref(reducer.best);
  if (stop_requested())
    g_clear_error(&reducer.error);
  if (reducer.error)
    g_propagate_error(error, reducer.error);
  return !reducer.error;
}
