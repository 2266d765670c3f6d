#include "base/processes.h"

#include "base/files.h"
#include "base/list.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// The fields of a stat file, counted from the end of the name.
enum { STATE = 1, PARENT, SESSION = 4, FIRST_TIME = 12, LAST_TIME = 15, PAGES = 22 };
enum { KILL_ROUNDS = 9 };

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

static void count_threads(int pid, Usage *usage) {
  g_autofree char *dir = g_strdup_printf("/proc/%d/task", pid);
  g_autoptr(GArray) threads = read_all(dir);
  for (guint i = 0; i < threads->len; i++) {
    usage->runnable += g_array_index(threads, Process, i).state == 'R';
    usage->on_disk += g_array_index(threads, Process, i).state == 'D';
  }
}

static double seconds_of(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

double processes_reaped_seconds(void) {
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  return seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
}

Usage processes_usage(void) {
  g_autoptr(GArray) ours = descendants();
  Usage usage = {.cpu_seconds = processes_reaped_seconds()};
  for (guint i = 0; i < ours->len; i++) {
    const Process *process = &g_array_index(ours, Process, i);
    usage.resident += process->pages * (guint64)sysconf(_SC_PAGESIZE);
    usage.cpu_seconds += (double)process->ticks / (double)sysconf(_SC_CLK_TCK);
    count_threads(process->pid, &usage);
  }
  return usage;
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
  for (int round = 0, killed = 1; killed && round < KILL_ROUNDS; round++) { // they may be forking
    g_autoptr(GArray) all = read_all("/proc");
    killed = 0;
    for (guint i = 0; i < all->len; i++) {
      const Process *process = &g_array_index(all, Process, i);
      killed +=
          process->session == session && process->state != 'Z' && kill(process->pid, SIGKILL) == 0;
    }
  }
}
