// Runs C-Vise on a probe. Its test script only passes each candidate to us through a named pipe and
// waits for the answer. So the toolkits are found once, the GPU's worker stays running, and
// candidates that arrive together are tried as one batch. The output is always the best so far.
#include "explain/reduce.h"

#include "base/child.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/wait.h"
#include "explain/reduce_predicate.h"
#include "probe/directives.h"
#include "probe/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

enum { POLL_MS = 100, GATHER_MS = 15, REQUEST_BYTES = 65536 };

static const char test_script[] = "#!/bin/sh\n"
                                  "mkfifo answer && exec 3<>answer || exit 1\n"
                                  "printf '%s\\n' \"$PWD\" >\"$REQUESTS\"\n"
                                  "read -r status <&3\n"
                                  "exit \"$status\"\n";

typedef struct {
  const Probe *probe;
  ReducePredicate *predicate;
  Reduction *reduction;
  const char *header;
  char *file;       // the main file of the reduced probe
  const char *name; // of the file that C-Vise works on
  gsize best;       // the size of the best code
} Reducer;

static guint count_lines(const char *text) {
  g_autoptr(GPtrArray) lines = text_capture_all("^(.*\\S)", text);
  return lines->len;
}

static gboolean save_best(Reducer *reducer, const char *code, GError **error) {
  g_autofree char *text = g_strconcat(reducer->header, code, NULL);
  text_edit(&text, "\\n\\s*\\n", "\n");
  reducer->best = strlen(code);
  reducer->reduction->lines_after = count_lines(text);
  return files_write(reducer->file, text, strlen(text), FILES_PLAIN, error);
}

static gboolean choose_output(Reducer *reducer, const char *output, GError **error) {
  const Probe *probe = reducer->probe;
  g_autofree char *parent = probe->folder ? g_path_get_dirname(probe->dir) : g_strdup(probe->dir);
  char *path = reducer->reduction->path =
      output ? g_strdup(output)
             : g_strdup_printf("%s/%s-reduced%s", parent, probe->name,
                               probe->folder ? "" : strrchr(probe->file, '.'));
  reducer->file = g_build_filename(path, probe->folder ? probe->file : NULL, NULL);
  struct stat info;
  return lstat(path, &info) != 0 ||
         error_set(error, "%s already exists; move it away, or name another with --output", path);
}

// A probe that is a folder needs its other files beside the reduced one.
static gboolean copy_helpers(const Reducer *reducer, GError **error) {
  const Probe *probe = reducer->probe;
  for (guint i = 1; probe->folder && i < probe->files->len; i++) {
    const char *name = probe->files->pdata[i];
    if (g_path_is_absolute(name))
      continue;
    g_autoptr(GBytes) bytes = source_read(probe, name, error);
    g_autofree char *path = g_build_filename(reducer->reduction->path, name, NULL);
    if (!bytes || !files_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                               FILES_PLAIN, error))
      return FALSE;
  }
  return TRUE;
}

// C-Vise withdraws a test that it no longer needs, and removes its directory.
static void answer(const char *dir, gboolean kept) {
  g_autofree char *path = g_build_filename(dir, "answer", NULL);
  g_auto(Lock) pipe = open(path, O_RDWR | O_CLOEXEC);
  G_GNUC_UNUSED const ssize_t written = write(pipe, kept ? "0\n" : "1\n", 2);
}

static gboolean serve_batch(Reducer *reducer, int requests, GError **error) {
  g_autofree char *buffer = g_malloc0(REQUEST_BYTES + 1);
  if (!wait_for(GATHER_MS) || read(requests, buffer, REQUEST_BYTES) <= 0)
    return TRUE;
  g_autoptr(GPtrArray) dirs = list_split(buffer, "\n");
  g_autoptr(GPtrArray) codes = list_new();
  for (guint i = 0; i < dirs->len;) {
    g_autofree char *path = g_build_filename(dirs->pdata[i], reducer->name, NULL);
    g_autofree char *code = files_read_text(path, NULL);
    if (code && g_utf8_validate(code, -1, NULL)) {
      list_add(codes, code);
      i++;
    } else {
      answer(dirs->pdata[i], FALSE);
      g_ptr_array_remove_index(dirs, i);
    }
  }
  g_autofree gboolean *kept = g_new0(gboolean, codes->len + 1);
  if (!reduce_predicate_try(reducer->predicate, codes, kept, error))
    return FALSE;
  reducer->reduction->candidates += codes->len;
  const guint before = reducer->reduction->lines_after;
  for (guint i = 0; i < codes->len; i++) {
    if (kept[i] && strlen(codes->pdata[i]) < reducer->best &&
        !save_best(reducer, codes->pdata[i], error))
      return FALSE;
    answer(dirs->pdata[i], kept[i]);
  }
  if (reducer->reduction->lines_after < before)
    progress_say("%u lines, %zu bytes", reducer->reduction->lines_after, reducer->best);
  return TRUE;
}

// C-Vise fails below a path that is long or has spaces, so it gets a path through /proc.
static Child *start_cvise(const Reducer *reducer, int dir, guint threads, double seconds) {
  g_autofree char *work = g_strdup_printf("/proc/%d/fd/%d", getpid(), dir);
  g_autoptr(GPtrArray) argv =
      list_split("cvise --tidy --shaddap --skip-key-off --timeout=1000000", " ");
  list_addf(argv, "--n=%u", threads);
  if (reducer->probe->language != LANGUAGE_CUDA)
    list_add(argv, "--not-c");
  list_addf(argv, "%s/test", work);
  list_add(argv, reducer->name);
  g_autoptr(GPtrArray) env = child_clean_env(work);
  child_pass_env(env, "PATH");
  list_addf(env, "REQUESTS=%s/requests", work);
  return child_start(&(ChildSpec){.argv = argv, .env = env, .dir = work, .seconds = seconds});
}

// C-Vise ends by laying the code out, which may make it longer.
static gboolean take_result(Reducer *reducer, const ChildResult *result, const char *path,
                            GError **error) {
  g_autofree char *how = child_describe(result);
  g_autofree char *said = text_last_line(result->output);
  if (!child_succeeded(result) ||
      !strstr(result->output, "= done =")) // it exits 0 on its errors too
    return result->end == CHILD_TIMED_OUT ||
           error_set(error, "cvise failed (%s): %s; the best so far is %s", how, said,
                     reducer->reduction->path);
  g_autofree char *code = files_read_text(path, error);
  reducer->reduction->finished = TRUE;
  return code && save_best(reducer, code, error);
}

static gboolean run_cvise(Reducer *reducer, const TrialRunner *runner, const char *code,
                          double seconds, GError **error) {
  g_autofree char *work = scratch_subdir(runner->scratch->path, error);
  if (!work)
    return FALSE;
  g_autofree char *test = g_build_filename(work, "test", NULL);
  g_autofree char *pipe = g_build_filename(work, "requests", NULL);
  g_autofree char *path = g_build_filename(work, reducer->name, NULL);
  g_auto(Lock) requests =
      mkfifo(pipe, S_IRUSR | S_IWUSR) == 0 ? open(pipe, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
  if (requests < 0)
    return error_from_errno(error, "cannot create %s", pipe);
  if (!files_write(test, test_script, strlen(test_script), FILES_EXECUTABLE, error) ||
      !files_write(path, code, strlen(code), FILES_PLAIN, error))
    return FALSE;
  g_auto(Lock) dir = open(work, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  Child *cvise = start_cvise(reducer, dir, runner->threads, seconds);
  gboolean going = TRUE;
  while (going && !stop_requested() && !child_has_spoken(cvise, 0)) {
    if (poll(&(struct pollfd){.fd = requests, .events = POLLIN}, 1, POLL_MS) <= 0)
      continue;
    g_free(child_take_output(cvise)); // or it would fill its pipe
    going = serve_batch(reducer, requests, error);
  }
  if (going && !stop_requested())
    json_decref(child_receive(cvise, 0));
  g_autoptr(ChildResult) result = child_finish(cvise);
  if (stop_requested())
    g_clear_error(error);
  return stop_requested() || (going && take_result(reducer, result, path, error));
}

static gboolean check_question(const Question *question, GError **error) {
  g_autofree char *cvise = g_find_program_in_path("cvise");
  if (!question->probe->kind->compiled)
    return error_set(
        error, "only CUDA and PTX can be reduced, and %s is a %s%s", question->probe->name,
        question->probe->kind->name,
        question->probe->project
            ? "; `cubisect new NAME --from compile_commands.json FILE` makes a probe of one file"
            : "");
  if (!question->good.variant)
    return error_set(
        error,
        "reducing needs a version that passes and one that fails; see `cubisect first-bad %s`",
        question->probe->name);
  return cvise ||
         error_set(error,
                   "C-Vise is not installed; on Debian or Ubuntu, install the package cvise");
}

gboolean reduce_run(TrialRunner *runner, const Question *question, const Overrides *overrides,
                    const char *output, double seconds, Reduction *reduction, GError **error) {
  const Probe *probe = question->probe;
  g_autofree char *code = NULL;
  g_autofree char *header = directives_lift(probe, overrides, &code);
  Reducer reducer = {.probe = probe,
                     .reduction = reduction,
                     .header = header,
                     .name = probe->language == LANGUAGE_CUDA ? "code.cpp" : "code.ptx"};
  reduction->lines_before = count_lines(probe->source);
  const gboolean done =
      check_question(question, error) && choose_output(&reducer, output, error) &&
      (reducer.predicate = reduce_predicate_new(runner, question, header, code, error)) &&
      copy_helpers(&reducer, error) && save_best(&reducer, code, error) &&
      run_cvise(&reducer, runner, code, seconds, error);
  reduce_predicate_free(reducer.predicate);
  g_free(reducer.file);
  return done;
}
