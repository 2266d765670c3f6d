// The supervisor starts one child, and checks its time, memory and disk use until it ends or our
// parent closes the control socket. It reports only after every descendant is dead.
//
// Memory is capped by watching resident size, not by RLIMIT_AS: CUDA reserves vast address ranges,
// and a compiler whose malloc fails may crash, which would hide why it failed.
#include "base/supervisor.h"

#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/processes.h"
#include "base/stopwatch.h"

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

enum {
  CONTROL_FD = 3,
  WATCH_US = 50000,
  RAREST_WATCH_US = 500000,
  WATCH_SHARE = 30,
  MOST_BYTES_A_US = 8192
};

// The child's variables travel under this prefix, so that LD_PRELOAD does not apply to us.
#define PREFIX "CHILD_"

enum { ARG_TIME, ARG_MEMORY, ARG_DIR, ARG_WORK, ARG_COMMAND };
enum {
  FEWEST_LOOKS = 32,
  SHORTEST_PAUSE_US = 5000,
  MOST_STRETCH = 10,
  FILE_SHARE = 4,
  LEAST_ROOM = 1 << 20
};

typedef struct {
  gint64 start, allowed, next_look; // microseconds
  Stopwatch stopwatch;
  guint64 memory;
  const char *work; // or ""
  gint64 room;      // on its disk, at the start
} Caps;

void supervisor_command(const ChildSpec *spec, const char *worker, GPtrArray *argv,
                        GPtrArray *env) {
  list_add(argv, worker);
  list_add(argv, "keep");
  list_addf(argv, "%" G_GINT64_FORMAT, (gint64)(spec->seconds * G_USEC_PER_SEC));
  list_addf(argv, "%" G_GUINT64_FORMAT, spec->memory);
  list_add(argv, spec->dir ? spec->dir : ".");
  list_add(argv, spec->work ? spec->work : "");
  list_extend(argv, spec->argv);
  // A later value replaces an earlier one: given both, C and the shell would read different ones.
  FOR_EACH (char, entry, spec->env) {
    g_autofree char *start = g_strdup_printf(PREFIX "%.*s=", (int)strcspn(entry, "="), entry);
    REMOVE_IF(char, each, env, g_str_has_prefix(each, start));
    list_addf(env, PREFIX "%s", entry);
  }
}

static void prepare_child(gpointer data) {
  const Caps *caps = data;
  const rlim_t largest = (rlim_t)caps->room / FILE_SHARE;
  if (*caps->work)
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){largest, largest});
  setpgid(0, 0); // `kill 0` in a script must not reach the supervisor
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (*caps->work) // when the machine runs out of memory, it is to go before we do
    files_write_all(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000", 4);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

static gboolean spawn(const char *dir, char **argv, Caps *caps, GPid *pid) {
  g_autoptr(GPtrArray) env = g_ptr_array_new();
  for (char **entry = environ; *entry; entry++)
    if (g_str_has_prefix(*entry, PREFIX))
      g_ptr_array_add(env, *entry + strlen(PREFIX));
  g_ptr_array_add(env, NULL);
  g_autoptr(GError) error = NULL;
  if (g_spawn_async(dir, argv, (char **)env->pdata,
                    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN |
                        G_SPAWN_SEARCH_PATH_FROM_ENVP,
                    prepare_child, caps, pid, &error))
    return TRUE;
  fputs(error->message, stderr);
  return FALSE;
}

// Reaps what has ended, and says whether `child` was among it.
static gboolean reap(pid_t child, SupervisorReport *report) {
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

// Looking reads all of /proc, so it is put off while the caps are out of reach.
static void plan_look(Caps *caps, guint64 resident, gint64 cost, gint64 now) {
  const gint64 safe =
      MAX((gint64)((caps->memory - resident) / MOST_BYTES_A_US), cost * WATCH_SHARE);
  gint64 pause = CLAMP(safe, WATCH_US, RAREST_WATCH_US);
  if (caps->allowed)
    pause = MIN(pause, MIN(caps->allowed / FEWEST_LOOKS, caps->allowed - caps->stopwatch.spent));
  caps->next_look = caps->allowed || caps->memory < G_MAXUINT64
                        ? now + MAX(pause, SHORTEST_PAUSE_US)
                        : G_MAXINT64;
}

// Only a trial is judged by its time, so only a trial gets back what the machine's load has taken.
static ChildEnd check_time(const Caps *caps, gint64 now) {
  if (!caps->allowed || now - caps->start < caps->allowed)
    return CHILD_LOST;
  if (!*caps->work || caps->stopwatch.spent >= caps->allowed)
    return CHILD_TIMED_OUT;
  return now - caps->start > MOST_STRETCH * caps->allowed ? CHILD_STARVED : CHILD_LOST;
}

// Gives the cap that the child is over, or CHILD_LOST for none.
static ChildEnd check_caps(Caps *caps, gint64 now) {
  const gint64 room = *caps->work ? files_room(caps->work) : caps->room;
  if (room < caps->room / 2 && files_size(caps->work) > room)
    return CHILD_FILLED_DISK;
  if (now < caps->next_look)
    return CHILD_LOST;
  const Usage usage = processes_usage();
  if (usage.resident > caps->memory)
    return CHILD_OUT_OF_MEMORY;
  stopwatch_read(&caps->stopwatch, &usage, (int)parallel_cores(), caps->next_look, now);
  plan_look(caps, usage.resident, g_get_monotonic_time() - now, now);
  return check_time(caps, now);
}

static SupervisorReport watch(pid_t child, int signals, Caps *caps) {
  SupervisorReport report = {.end = CHILD_LOST};
  while (!reap(child, &report)) {
    report.end = check_caps(caps, g_get_monotonic_time());
    if (report.end == CHILD_TIMED_OUT)
      reap(child, &report); // it may have ended while we looked
    if (report.end != CHILD_LOST)
      break;
    struct pollfd fds[] = {{.fd = CONTROL_FD, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    const gint64 wait =
        MIN(caps->next_look - g_get_monotonic_time(), *caps->work ? WATCH_US : G_MAXINT);
    poll(fds, G_N_ELEMENTS(fds), (int)(MAX(wait, 0) / 1000 + 1));
    struct signalfd_siginfo info;
    if (fds[0].revents ||
        (fds[1].revents && read(signals, &info, sizeof info) > 0 && info.ssi_signo != SIGCHLD))
      break;
  }
  // It may have failed for want of room, and not said so.
  if (*caps->work && report.end >= CHILD_EXITED && (report.end != CHILD_EXITED || report.code) &&
      files_room(caps->work) < LEAST_ROOM)
    report.end = CHILD_FILLED_DISK;
  return report;
}

static Caps caps_of(char **args) {
  Caps caps = {.start = g_get_monotonic_time(),
               .allowed = g_ascii_strtoll(args[ARG_TIME], NULL, 10),
               .memory = g_ascii_strtoull(args[ARG_MEMORY], NULL, 10),
               .work = args[ARG_WORK],
               .room = files_room(args[ARG_WORK])};
  caps.memory = caps.memory ? caps.memory : G_MAXUINT64;
  caps.stopwatch.read_at = caps.start;
  plan_look(&caps, 0, 0, caps.start);
  return caps;
}

int supervisor_main(char **args) {
  if (g_strv_length(args) <= ARG_COMMAND)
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

  Caps caps = caps_of(args);
  SupervisorReport report = {.end = CHILD_NOT_STARTED};
  GPid child = 0;
  if (caps.room < LEAST_ROOM)
    report.end = CHILD_FILLED_DISK;
  else if (signals >= 0 && spawn(args[ARG_DIR], args + ARG_COMMAND, &caps, &child))
    report = watch(child, signals, &caps);
  report.seconds = (double)(g_get_monotonic_time() - caps.start) / G_USEC_PER_SEC;
  processes_kill_descendants();
  report.cpu_seconds = processes_reaped_seconds();
  return send(CONTROL_FD, &report, sizeof report, MSG_NOSIGNAL) == sizeof report ? 0 : 1;
}
