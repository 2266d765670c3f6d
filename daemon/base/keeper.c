// Memory is capped by watching resident size, not by RLIMIT_AS: CUDA reserves vast address ranges,
// and a compiler whose malloc fails may crash, which would hide why it failed.
#include "base/keeper.h"

#include "base/files.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONTROL_FD = 3, WATCH_US = 50000, RAREST_WATCH_US = 500000, WATCH_SHARE = 30 };

// The child's variables travel under this prefix, so that LD_PRELOAD and its kin spare the keeper.
#define PREFIX "CHILD_"

typedef struct {
  int pid, parent;
  guint64 pages;
} Process;

void keeper_command(const ChildSpec *spec, const char *worker, GPtrArray *argv, GPtrArray *env) {
  list_add(argv, worker);
  list_add(argv, "keep");
  list_addf(argv, "%" G_GINT64_FORMAT, (gint64)(spec->seconds * G_USEC_PER_SEC));
  list_addf(argv, "%" G_GUINT64_FORMAT, spec->memory);
  list_add(argv, spec->dir ? spec->dir : ".");
  list_extend(argv, spec->argv);
  FOR_EACH (char, entry, spec->env)
    list_addf(env, PREFIX "%s", entry);
}

static gboolean read_process(const char *pid, Process *process) {
  enum { PARENT_FIELD = 2, PAGES_FIELD = 22 }; // counted from the end of the name
  g_autofree char *path = g_strconcat("/proc/", pid, "/stat", NULL);
  g_autofree char *text = NULL;
  if (!g_ascii_isdigit(*pid) || !g_file_get_contents(path, &text, NULL, NULL) ||
      !strrchr(text, ')'))
    return FALSE;
  g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", PAGES_FIELD + 2);
  if (g_strv_length(fields) <= PAGES_FIELD)
    return FALSE;
  *process = (Process){.pid = (int)g_ascii_strtoll(pid, NULL, 10),
                       .parent = (int)g_ascii_strtoll(fields[PARENT_FIELD], NULL, 10),
                       .pages = g_ascii_strtoull(fields[PAGES_FIELD], NULL, 10)};
  return TRUE;
}

static GArray *descendants(void) {
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Process));
  g_autoptr(GPtrArray) names = files_list("/proc");
  FOR_EACH (char, name, names) {
    Process process;
    if (read_process(name, &process))
      g_array_append_val(all, process);
  }
  GArray *ours = g_array_new(FALSE, FALSE, sizeof(Process));
  for (guint next = 0; next <= ours->len && next <= all->len; next++) {
    const int parent = next ? g_array_index(ours, Process, next - 1).pid : getpid();
    for (guint i = 0; i < all->len; i++)
      if (g_array_index(all, Process, i).parent == parent)
        g_array_append_val(ours, g_array_index(all, Process, i));
  }
  return ours;
}

static guint64 resident_bytes(void) {
  g_autoptr(GArray) ours = descendants();
  guint64 pages = 0;
  for (guint i = 0; i < ours->len; i++)
    pages += g_array_index(ours, Process, i).pages;
  return pages * (guint64)sysconf(_SC_PAGESIZE);
}

// Orphans come to us, so having no child means having no descendant.
static void kill_descendants(void) {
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

static void prepare_child(gpointer unused) {
  (void)unused;
  setpgid(0, 0); // `kill 0` in a script must not reach the keeper
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

static gboolean spawn(const char *dir, char **argv, GPid *pid) {
  g_autoptr(GPtrArray) env = g_ptr_array_new();
  for (char **entry = environ; *entry; entry++)
    if (g_str_has_prefix(*entry, PREFIX))
      g_ptr_array_add(env, *entry + strlen(PREFIX));
  g_ptr_array_add(env, NULL);
  g_autoptr(GError) error = NULL;
  if (g_spawn_async(dir, argv, (char **)env->pdata,
                    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN |
                        G_SPAWN_SEARCH_PATH_FROM_ENVP,
                    prepare_child, NULL, pid, &error))
    return TRUE;
  fputs(error->message, stderr);
  return FALSE;
}

// Reaps what has ended, and says whether `child` was among it.
static gboolean reap(pid_t child, KeeperReport *report) {
  int status = 0;
  for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid == child) {
      report->end = WIFEXITED(status) ? CHILD_EXITED : CHILD_SIGNALLED;
      report->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
      return TRUE;
    }
  }
  return FALSE;
}

static KeeperReport watch(pid_t child, int signals, gint64 deadline, guint64 memory) {
  KeeperReport report = {.end = CHILD_LOST};
  gint64 next_look = memory ? g_get_monotonic_time() + WATCH_US : G_MAXINT64;
  while (!reap(child, &report)) {
    const gint64 now = g_get_monotonic_time();
    if (now >= deadline)
      return (KeeperReport){.end = CHILD_TIMED_OUT};
    if (now >= next_look) {
      if (resident_bytes() > memory)
        return (KeeperReport){.end = CHILD_OUT_OF_MEMORY};
      // On a machine with thousands of processes, look less often.
      const gint64 cost = g_get_monotonic_time() - now;
      next_look = now + CLAMP(cost * WATCH_SHARE, WATCH_US, RAREST_WATCH_US);
    }
    struct pollfd fds[] = {{.fd = CONTROL_FD, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    const gint64 wait_ms = (MIN(deadline, next_look) - now) / 1000 + 1;
    poll(fds, G_N_ELEMENTS(fds), (int)MIN(wait_ms, G_MAXINT));
    struct signalfd_siginfo info;
    if (fds[0].revents ||
        (fds[1].revents && read(signals, &info, sizeof info) > 0 && info.ssi_signo != SIGCHLD))
      break;
  }
  return report;
}

static double seconds_of(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

int keeper_main(char **args) {
  if (g_strv_length(args) < 4)
    return 2;
  prctl(PR_SET_NAME, "keeper"); // so that `pkill cubisect` leaves us to clear up
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t watched;
  sigemptyset(&watched);
  static const int numbers[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
    sigaddset(&watched, numbers[i]);
  sigprocmask(SIG_BLOCK, &watched, NULL);
  const int signals = signalfd(-1, &watched, SFD_CLOEXEC);

  const gint64 start = g_get_monotonic_time(), allowed = g_ascii_strtoll(args[0], NULL, 10);
  KeeperReport report = {.end = CHILD_NOT_STARTED};
  GPid child = 0;
  if (signals >= 0 && spawn(args[2], args + 3, &child))
    report = watch(child, signals, allowed ? start + allowed : G_MAXINT64,
                   g_ascii_strtoull(args[1], NULL, 10));
  report.seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
  kill_descendants();
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  report.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  return send(CONTROL_FD, &report, sizeof report, MSG_NOSIGNAL) == sizeof report ? 0 : 1;
}
