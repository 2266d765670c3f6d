#include "base/processes.h"

#include "base/files.h"
#include "base/list.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The fields of a stat file, counted from the end of the name.
enum { STATE = 1, PARENT, SESSION = 4, FIRST_TIME = 12, LAST_TIME = 15, PAGES = 22 };
enum { SAMPLES = 9, SAMPLE_US = 5000 };

typedef struct {
  int pid, parent, session;
  char state;
  guint64 ticks, pages;
} Process;

// The processes in /proc, or the threads in a task directory.
static GArray *read_all(const char *dir) {
  GArray *all = g_array_new(FALSE, FALSE, sizeof(Process));
  g_autoptr(GPtrArray) names = files_list(dir);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(dir, name, "stat", NULL);
    g_autofree char *text = NULL;
    if (!g_ascii_isdigit(*name) || !g_file_get_contents(path, &text, NULL, NULL) ||
        !strrchr(text, ')'))
      continue;
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", PAGES + 2);
    if (g_strv_length(fields) <= PAGES)
      continue;
    Process process = {.pid = (int)g_ascii_strtoll(name, NULL, 10),
                       .parent = (int)g_ascii_strtoll(fields[PARENT], NULL, 10),
                       .session = (int)g_ascii_strtoll(fields[SESSION], NULL, 10),
                       .state = *fields[STATE],
                       .pages = g_ascii_strtoull(fields[PAGES], NULL, 10)};
    for (int i = FIRST_TIME; i <= LAST_TIME; i++)
      process.ticks += g_ascii_strtoull(fields[i], NULL, 10);
    g_array_append_val(all, process);
  }
  return all;
}

static GArray *descendants(void) {
  g_autoptr(GArray) all = read_all("/proc");
  GArray *ours = g_array_new(FALSE, FALSE, sizeof(Process));
  for (guint next = 0; next <= ours->len && next <= all->len; next++) {
    const int parent = next ? g_array_index(ours, Process, next - 1).pid : getpid();
    for (guint i = 0; i < all->len; i++)
      if (g_array_index(all, Process, i).parent == parent)
        g_array_append_val(ours, g_array_index(all, Process, i));
  }
  return ours;
}

Usage processes_usage(void) {
  g_autoptr(GArray) ours = descendants();
  Usage usage = {0};
  for (guint i = 0; i < ours->len; i++) {
    usage.resident += g_array_index(ours, Process, i).pages * (guint64)sysconf(_SC_PAGESIZE);
    usage.cpu_seconds +=
        (double)g_array_index(ours, Process, i).ticks / (double)sysconf(_SC_CLK_TCK);
  }
  return usage;
}

static gboolean any_is_eager(void) {
  g_autoptr(GArray) ours = descendants();
  for (guint i = 0; i < ours->len; i++) {
    g_autofree char *dir = g_strdup_printf("/proc/%d/task", g_array_index(ours, Process, i).pid);
    g_autoptr(GArray) threads = read_all(dir);
    for (guint n = 0; n < threads->len; n++)
      if (strchr("RD", g_array_index(threads, Process, n).state))
        return TRUE;
  }
  return FALSE;
}

gboolean processes_are_eager(void) {
  int eager = 0;
  for (int i = 0; i < SAMPLES; i++) {
    eager += any_is_eager();
    g_usleep(SAMPLE_US);
  }
  return eager > SAMPLES / 2;
}

// Orphans come to us, so having no child means having no descendant.
void processes_kill_descendants(void) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
    if (reaped)
      continue;
    g_autoptr(GArray) ours = descendants();
    for (guint i = 0; i < ours->len; i++)
      kill(g_array_index(ours, Process, i).pid, SIGKILL);
    if (ours->len)
      waitpid(-1, NULL, 0);
  }
}

void processes_kill_session(int session) {
  for (int round = 0, killed = 1; killed && round < SAMPLES; round++) { // they may be forking
    g_autoptr(GArray) all = read_all("/proc");
    killed = 0;
    for (guint i = 0; i < all->len; i++) {
      const Process *process = &g_array_index(all, Process, i);
      killed +=
          process->session == session && process->state != 'Z' && kill(process->pid, SIGKILL) == 0;
    }
  }
}
