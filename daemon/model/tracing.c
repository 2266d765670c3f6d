#include "model/tracing.h"

#include "base/child.h"
#include "model/launch_files.h"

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

// Has the child load one of our libraries, and with `audits` as an auditor of its loader too.
static gboolean add_library(GPtrArray *env, const char *file, gboolean audits, GError **error) {
  g_autofree char *dir = g_path_get_dirname(child_worker());
  g_autofree char *path = g_build_filename(dir, file, NULL);
  if (!files_is_file(path))
    return error_set(error, "%s is missing; build or install cubisect again", path);
  g_autoptr(GPtrArray) name = list_of_one(path);
  if (strchr(path, ' ')) { // LD_PRELOAD splits at spaces and the library path does not
    g_autoptr(GPtrArray) dirs = list_of_one(dir);
    child_append_path(env, "LD_LIBRARY_PATH", dirs);
    name->pdata[0] = (gpointer)file;
  }
  child_append_path(env, "LD_PRELOAD", name);
  if (audits)
    child_append_path(env, "LD_AUDIT", name);
  return TRUE;
}

gboolean tracing_watch_launches(GPtrArray *env, const char *dir, GError **error) {
  list_addf(env, LAUNCH_DIR_VARIABLE "=%s", dir);
  return add_library(env, LAUNCH_LIBRARY, TRUE, error);
}

gboolean tracing_prepare(GPtrArray *env, const char *work, gboolean of_uses, GError **error) {
  list_addf(env, TRACE_PATH_VARIABLE "=%s/" TRACE_FILE, work);
  if (of_uses) {
    list_add(env, TRACE_USES_VARIABLE "=1");
    // A program that was built with ASan refuses to start after any preloaded library.
    g_autoptr(GPtrArray) option = list_of_one("verify_asan_link_order=0");
    child_append_path(env, "ASAN_OPTIONS", option);
  }
  return add_library(env, TRACER, of_uses, error) && tracing_restart(work, error);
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
