// C-Vise's test script only passes each candidate to us through a named pipe and waits for the
// answer. So the toolkits are found once, the GPU's worker stays running, and candidates that
// arrive together are tried as one batch.
#include "explain/reduce_cvise.h"

#include "base/child.h"
#include "base/wait.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

enum { POLL_MS = 100, GATHER_MS = 15, REQUEST_BYTES = 65536 };

static const char test_script[] = "#!/bin/sh\n"
                                  "mkfifo answer && exec 3<>answer || exit 1\n"
                                  "printf '%s\\n' \"$PWD\" >\"$REQUESTS\"\n"
                                  "read -r status <&3\n"
                                  "exit \"$status\"\n";

// C-Vise takes its files from one directory.
static char *name_for(const Reducer *reducer, guint index) {
  return g_strdup_printf("code%u.%s", index,
                         reducer->probe->language == LANGUAGE_CUDA ? "cpp" : "ptx");
}

// The best files, with the code that is in `dir`. NULL if that is not text.
static GPtrArray *read_candidate(const Reducer *reducer, const char *dir) {
  g_autoptr(GPtrArray) files = reducer_copy_best(reducer);
  for (guint i = 0; i < files->len; i++) {
    g_autofree char *before = reducer_code(files, i);
    g_autofree char *name = name_for(reducer, i);
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *code = before && *before ? files_read_text(path, NULL) : NULL;
    if (before && *before && (!code || !g_utf8_validate(code, -1, NULL)))
      return NULL;
    if (code)
      text_edit(&code, "\\n\\s*\\n", "\n");
    if (code && strcmp(code, before) != 0)
      reducer_set_text(files, i, code);
  }
  return g_steal_pointer(&files);
}

static gsize size_of(const GPtrArray *files) {
  gsize size = 0;
  FOR_EACH (CopiedFile, file, files)
    size += g_bytes_get_size(file->bytes);
  return size;
}

// C-Vise withdraws a test that it no longer needs, and removes its directory.
static void answer(const char *dir, gboolean kept) {
  g_autofree char *path = g_build_filename(dir, "answer", NULL);
  g_auto(Lock) pipe = open(path, O_RDWR | O_CLOEXEC);
  G_GNUC_UNUSED const ssize_t written = write(pipe, kept ? "0\n" : "1\n", 2);
}

static void serve_batch(Reducer *reducer, int requests) {
  g_autofree char *buffer = g_malloc0(REQUEST_BYTES + 1);
  if (!wait_for(GATHER_MS) || read(requests, buffer, REQUEST_BYTES) <= 0)
    return;
  g_autoptr(GPtrArray) dirs = list_split(buffer, "\n");
  g_autoptr(GPtrArray) candidates = LIST_OF(g_ptr_array_unref);
  for (guint i = 0; i < dirs->len;) {
    GPtrArray *files = read_candidate(reducer, dirs->pdata[i]);
    if (files) {
      g_ptr_array_add(candidates, files);
      i++;
    } else {
      answer(dirs->pdata[i], FALSE);
      g_ptr_array_remove_index(dirs, i);
    }
  }
  g_autofree gboolean *kept = reducer_try(reducer, candidates);
  for (guint i = 0; i < candidates->len; i++) {
    if (kept[i] && size_of(candidates->pdata[i]) < size_of(reducer->best))
      reducer_adopt(reducer, candidates->pdata[i]);
    answer(dirs->pdata[i], kept[i]);
  }
}

// C-Vise fails below a path that is long or has spaces, so it gets a path through /proc.
static Child *start_cvise(Reducer *reducer, int dir) {
  g_autofree char *work = g_strdup_printf("/proc/%d/fd/%d", getpid(), dir);
  g_autoptr(GPtrArray) argv =
      list_split("cvise --tidy --shaddap --skip-key-off --timeout=1000000", " ");
  list_addf(argv, "--n=%u", reducer->threads);
  if (reducer->probe->language != LANGUAGE_CUDA)
    list_add(argv, "--not-c");
  list_addf(argv, "%s/test", work);
  for (guint i = 0; i < reducer->best->len && !reducer->error; i++) {
    g_autofree char *code = reducer_code(reducer->best, i);
    g_autofree char *name = name_for(reducer, i);
    if (code && *code && files_write_note(work, name, code, &reducer->error))
      list_add(argv, name);
  }
  g_autoptr(GPtrArray) env = child_clean_env(work);
  child_pass_env(env, "PATH");
  list_addf(env, "REQUESTS=%s/requests", work);
  return child_start(&(ChildSpec){.argv = argv, .env = env, .dir = work});
}

// C-Vise ends by laying the code out, which may make it longer.
static void take_result(Reducer *reducer, const ChildResult *result, const char *work) {
  g_autofree char *how = child_describe(result);
  g_autofree char *said = text_last_line(result->output);
  g_autoptr(GPtrArray) files = read_candidate(reducer, work);
  g_autoptr(GPtrArray) one = list_of_one(files);
  if (!child_succeeded(result) ||
      !strstr(result->output, "= done =")) // it exits 0 on its errors too
    error_set(&reducer->error, "cvise failed (%s): %s; the best so far is %s", how, said,
              reducer->path);
  else if (files)
    reducer_try_in_turn(reducer, one);
}

void reduce_cvise(Reducer *reducer) {
  g_autofree char *work =
      reducer_is_going(reducer) ? scratch_subdir(reducer->scratch, &reducer->error) : NULL;
  if (!work)
    return;
  g_autofree char *test = g_build_filename(work, "test", NULL);
  g_autofree char *pipe = g_build_filename(work, "requests", NULL);
  g_auto(Lock) requests =
      mkfifo(pipe, S_IRUSR | S_IWUSR) == 0 ? open(pipe, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
  if (requests < 0)
    error_from_errno(&reducer->error, "cannot create %s", pipe);
  if (requests < 0 ||
      !files_write(test, test_script, strlen(test_script), FILES_EXECUTABLE, &reducer->error))
    return;
  g_auto(Lock) dir = open(work, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  Child *cvise = start_cvise(reducer, dir);
  while (reducer_is_going(reducer) && !child_has_spoken(cvise, 0)) {
    if (poll(&(struct pollfd){.fd = requests, .events = POLLIN}, 1, POLL_MS) <= 0)
      continue;
    g_free(child_take_output(cvise)); // or it would fill its pipe
    serve_batch(reducer, requests);
  }
  if (reducer_is_going(reducer))
    json_decref(child_receive(cvise, 0));
  g_autoptr(ChildResult) result = child_finish(cvise);
  if (reducer_is_going(reducer))
    take_result(reducer, result, work);
}
