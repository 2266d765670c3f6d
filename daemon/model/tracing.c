#include "model/tracing.h"

#include "base/child.h"

#include <fcntl.h>
#include <unistd.h>

char *tracing_library(void) {
  g_autofree char *dir = g_path_get_dirname(child_worker());
  return g_build_filename(dir, TRACER, NULL);
}

gboolean tracing_restart(const char *work, GError **error) {
  g_autofree char *path = g_build_filename(work, TRACE_FILE, NULL);
  files_remove(path); // replacing it would wait for the disk
  return files_write(path, "", 0, FILES_PLAIN, error);
}

gboolean tracing_prepare(GPtrArray *env, const char *work, gboolean of_uses, GError **error) {
  g_autofree char *tracer = tracing_library();
  if (!files_is_file(tracer))
    return error_set(error, "%s is missing; build or install cubisect again", tracer);
  g_autoptr(GPtrArray) name = list_of_one(tracer);
  if (strchr(tracer, ' ')) { // LD_PRELOAD splits at spaces and the library path does not
    g_autofree char *dir = g_path_get_dirname(tracer);
    g_autoptr(GPtrArray) dirs = list_of_one(dir);
    child_append_path(env, "LD_LIBRARY_PATH", dirs);
    name->pdata[0] = TRACER;
  }
  child_append_path(env, "LD_PRELOAD", name);
  list_addf(env, TRACE_PATH_VARIABLE "=%s/" TRACE_FILE, work);
  if (of_uses) {
    child_append_path(env, "LD_AUDIT", name);
    list_add(env, TRACE_USES_VARIABLE "=1");
    // A program that was built with ASan refuses to start after any preloaded library.
    g_autoptr(GPtrArray) option = list_of_one("verify_asan_link_order=0");
    child_append_path(env, "ASAN_OPTIONS", option);
  }
  return tracing_restart(work, error);
}

// The blocks are allocated now, because a full disk would otherwise kill a process that maps them.
void tracing_skip_repeats(const char *work) {
  g_autofree char *path = g_strconcat(work, "/" TRACE_FILE TRACE_SEEN_SUFFIX, NULL);
  const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, FILES_PLAIN);
  if (fd < 0)
    return;
  if (posix_fallocate(fd, 0, TRACE_SEEN_BYTES) != 0)
    unlink(path);
  close(fd);
}
