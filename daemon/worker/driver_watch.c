#include "worker/driver_watch.h"

#include <signal.h>

#define LOG_NAME "log" // the loader adds a dot and the process's number

enum { LARGEST_LOG_MIB = 64, CHECK_EVERY_US = 200000 };

struct DriverWatch {
  const char *dir;
  GAsyncQueue *finished; // gets an item when the program has ended
  GThread *thread;
};

// NVRTC and nvJitLink look for the driver only to share its cache, and work without it. If they
// find it, the log goes on to "generating link map", which counts: later users would not be seen.
static const char asks_for_driver[] = "file=(.*/)?lib(cuda|nvidia-ml|OpenCL)\\.so\\S* \\[\\d+\\];"
                                      "(?! +dynamically loaded by (.*/)?lib(nvrtc|nvJitLink)\\.)";

// The logs of all processes, or NULL if one cannot be read.
static char *read_logs(const char *dir) {
  g_autoptr(GPtrArray) logs = list_new();
  g_autoptr(GPtrArray) names = files_list(dir);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    gsize length = 0;
    char *log = files_read(path, LARGEST_LOG_MIB, &length, NULL);
    if (!log)
      return NULL;
    g_ptr_array_add(logs, log);
  }
  return list_join(logs, "\n");
}

// A number may have gone to another process since. Only ours have `dir` in their environment.
static void kill_logged_processes(const char *dir) {
  g_autoptr(GPtrArray) names = files_list(dir);
  FOR_EACH (char, name, names) {
    const char *number = g_str_has_prefix(name, LOG_NAME ".") ? name + strlen(LOG_NAME ".") : "";
    gint64 pid = 0;
    g_autofree char *path = g_strdup_printf("/proc/%s/environ", number);
    g_autofree char *variables = NULL;
    gsize length = 0;
    if (g_ascii_string_to_signed(number, 10, 2, G_MAXINT, &pid, NULL) &&
        g_file_get_contents(path, &variables, &length, NULL) &&
        memmem(variables, length, dir, strlen(dir)))
      kill((pid_t)pid, SIGKILL);
  }
}

static gpointer poll_logs(gpointer data) {
  const DriverWatch *watch = data;
  while (!g_async_queue_timeout_pop(watch->finished, CHECK_EVERY_US)) {
    g_autofree char *logs = read_logs(watch->dir);
    if (logs && text_matches(asks_for_driver, logs))
      kill_logged_processes(watch->dir);
  }
  return NULL;
}

DriverWatch *driver_watch_start(GPtrArray *env, const char *dir) {
  list_add(env, "LD_DEBUG=files");
  list_addf(env, "LD_DEBUG_OUTPUT=%s/" LOG_NAME, dir);
  DriverWatch *watch = STRUCT_NEW(DriverWatch, .dir = dir, .finished = g_async_queue_new());
  watch->thread = g_thread_new("driver-watch", poll_logs, watch);
  return watch;
}

gboolean driver_watch_finish(DriverWatch *watch, const char *program) {
  g_async_queue_push(watch->finished, watch);
  g_thread_join(watch->thread);
  g_autofree char *logs = read_logs(watch->dir);
  g_async_queue_unref(watch->finished);
  g_free(watch);
  g_autofree char *sign_of_program = g_strdup_printf("needed by %s [", program);
  return logs && strstr(logs, sign_of_program) && !text_matches(asks_for_driver, logs);
}
