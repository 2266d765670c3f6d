#include "base/child.h"

#include "base/list.h"
#include "base/processes.h"
#include "base/stop.h"
#include "base/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_CAP_MIB = 64, KEPT_OF_FLOOD = 1 << 18, BLOCK = 1 << 16, FIRST_FREE_FD = 10 };

struct Child {
  pid_t supervisor;
  int control, output_fd, channel;
  GString *output, *received;
  gsize scanned; // bytes of `received` known to hold no newline
  gboolean ended;
  ChildEnd cut_short; // why we end it ourselves
};

static char *program_path, *worker_path;

void child_set_programs(const char *self, const char *worker) {
  program_path = g_strdup(self);
  worker_path = g_strdup(worker);
}

const char *child_program(void) { return program_path; }

const char *child_worker(void) { return worker_path; }

GPtrArray *child_clean_env(const char *dir) {
  GPtrArray *env = list_new();
  list_add(env, "LC_ALL=C.UTF-8");
  list_addf(env, "HOME=%s", dir);
  list_addf(env, "TMPDIR=%s", dir);
  list_add(env, "CUDA_CACHE_DISABLE=1");
  return env;
}

void child_pass_env(GPtrArray *env, const char *names) {
  g_autoptr(GPtrArray) wanted = list_split(names, " ");
  FOR_EACH (char, name, wanted)
    if (g_getenv(name))
      list_addf(env, "%s=%s", name, g_getenv(name));
}

const char *child_env_value(const GPtrArray *env, const char *name) {
  const char *value = NULL;
  FOR_EACH (char, entry, env)
    if (g_str_has_prefix(entry, name) && entry[strlen(name)] == '=')
      value = entry + strlen(name) + 1;
  return value;
}

void child_append_path(GPtrArray *env, const char *name, const GPtrArray *dirs) {
  if (!dirs->len)
    return;
  const char *old = child_env_value(env, name);
  g_autofree char *more = list_join(dirs, ":");
  if (old && *old)
    list_addf(env, "%s=%s:%s", name, old, more);
  else
    list_addf(env, "%s=%s", name, more);
}

guint64 child_most_memory(void) {
  return (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE) / 2;
}

static void close_fd(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}

// Returns 0 or an errno value. `fds` become the supervisor's descriptors 0 to 3.
static int spawn_supervisor(const ChildSpec *spec, const int fds[4], pid_t *pid) {
  g_autoptr(GPtrArray) argv = list_new();
  g_autoptr(GPtrArray) env = list_new();
  supervisor_command(spec, worker_path, argv, env);
  g_ptr_array_add(argv, NULL);
  g_ptr_array_add(env, NULL);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int lifted[4]; // above the targets, so that one dup2 cannot overwrite the source of another
  for (int i = 0; i < 4; i++) {
    lifted[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, FIRST_FREE_FD);
    posix_spawn_file_actions_adddup2(&actions, lifted[i], i);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // Its own session keeps Ctrl-C from reaching a probe and passing for a crash.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int failure = posix_spawn(pid, worker_path, &actions, &attributes, (char **)argv->pdata,
                                  (char **)env->pdata);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  for (int i = 0; i < 4; i++)
    close_fd(&lifted[i]);
  return failure;
}

static Child *start(const ChildSpec *spec, gboolean talks) {
  int control[2] = {-1, -1}, output[2] = {-1, -1}, channel[2] = {-1, -1};
  const gboolean ready = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0 &&
                         pipe2(output, O_CLOEXEC) == 0 &&
                         fcntl(output[0], F_SETFL, O_NONBLOCK) == 0 &&
                         (talks ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0
                                : (channel[1] = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0);
  pid_t supervisor = 0;
  const int failure =
      ready ? spawn_supervisor(spec, (int[]){channel[1], output[1], output[1], control[1]},
                               &supervisor)
            : errno;
  close_fd(&control[1]);
  close_fd(&output[1]);
  close_fd(&channel[1]);

  Child *child = STRUCT_NEW(Child, .supervisor = failure ? 0 : supervisor, .control = control[0],
                            .output_fd = output[0], .channel = channel[0],
                            .output = g_string_new(NULL), .received = g_string_new(NULL));
  if (failure) {
    g_string_printf(child->output, "%s: %s", worker_path, g_strerror(failure));
    child->ended = TRUE;
    child->cut_short = CHILD_NOT_STARTED;
  }
  return child;
}

Child *child_start(const ChildSpec *spec) { return start(spec, TRUE); }

static gboolean flooded(const Child *child) { return child->output->len > OUTPUT_CAP_MIB << 20; }

static void drain(Child *child) {
  char block[BLOCK];
  ssize_t length = -1;
  while (child->output_fd >= 0 && !flooded(child) &&
         (length = read(child->output_fd, block, sizeof block)) > 0)
    g_string_append_len(child->output, block, length);
  if (length == 0)
    close_fd(&child->output_fd);
  while (child->channel >= 0 &&
         (length = recv(child->channel, block, sizeof block, MSG_DONTWAIT)) > 0)
    g_string_append_len(child->received, block, length);
  if (length == 0)
    close_fd(&child->channel);
}

static void cut_short(Child *child, ChildEnd why) {
  child->ended = TRUE;
  child->cut_short = why;
}

// Waits for anything to happen, until `deadline` (monotonic microseconds; 0: none).
static void await(Child *child, gint64 deadline) {
  struct pollfd fds[] = {{.fd = child->control, .events = POLLIN},
                         {.fd = child->output_fd, .events = POLLIN},
                         {.fd = child->channel, .events = POLLIN},
                         {.fd = stop_fd(), .events = POLLIN}};
  const gint64 left = MAX(deadline - g_get_monotonic_time(), 0);
  const int ready = poll(fds, G_N_ELEMENTS(fds), deadline ? (int)((left + 999) / 1000) : -1);
  drain(child);
  if (stop_requested())
    cut_short(child, CHILD_LOST);
  else if (flooded(child))
    cut_short(child, CHILD_FLOODED);
  else if (fds[0].revents)
    child->ended = TRUE;
  else if (ready >= 0 && deadline && !left && !fds[2].revents)
    cut_short(child, CHILD_TIMED_OUT);
}

static void send_line(int fd, const json_t *message) {
  g_autofree char *text = json_line(message);
  g_autofree char *line = g_strconcat(text, "\n", NULL);
  size_t left = strlen(line);
  for (const char *at = line; left;) {
    const ssize_t sent = send(fd, at, left, MSG_NOSIGNAL);
    if (sent < 0)
      return; // the other side has gone, which its reader finds out
    at += sent;
    left -= (size_t)sent;
  }
}

void child_send(Child *child, const json_t *message) { send_line(child->channel, message); }

void child_say(const json_t *message) { send_line(STDIN_FILENO, message); }

json_t *child_hear(void) {
  g_autofree char *line = NULL;
  size_t size = 0;
  return getline(&line, &size, stdin) > 0 ? json_loads(line, 0, NULL) : NULL;
}

json_t *child_receive(Child *child, double seconds) {
  const gint64 deadline =
      seconds > 0 ? g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC) : 0;
  for (;;) {
    GString *received = child->received;
    const char *newline =
        memchr(received->str + child->scanned, '\n', received->len - child->scanned);
    child->scanned = newline ? 0 : received->len;
    if (newline) {
      const gssize length = newline - received->str;
      json_t *message = json_loadb(received->str, (size_t)length, 0, NULL);
      g_string_erase(received, 0, length + 1);
      return message;
    }
    if (child->ended)
      return NULL;
    await(child, deadline);
  }
}

gboolean child_has_spoken(Child *child, double seconds) {
  struct pollfd channel = {.fd = child->channel, .events = POLLIN};
  return child->ended || child->received->len || poll(&channel, 1, (int)(seconds * 1000)) != 0;
}

char *child_take_output(Child *child) {
  drain(child);
  char *text = g_utf8_make_valid(child->output->str, (gssize)child->output->len);
  g_string_truncate(child->output, 0);
  return text;
}

void child_dismiss(Child *child) { shutdown(child->control, SHUT_WR); }

ChildResult *child_finish(Child *child) {
  SupervisorReport report = {.end = CHILD_LOST};
  if (child->supervisor) {
    child_dismiss(child);
    if (recv(child->control, &report, sizeof report, MSG_WAITALL) != sizeof report) {
      report = (SupervisorReport){.end = CHILD_LOST};
      processes_kill_session(child->supervisor);
    }
    waitpid(child->supervisor, NULL, 0);
  }
  ChildResult *result =
      STRUCT_NEW(ChildResult,
                 .end = report.end == CHILD_LOST || flooded(child) ? child->cut_short : report.end,
                 .code = report.code, .seconds = report.seconds, .cpu_seconds = report.cpu_seconds);
  // A flood has settled the outcome, and searching all of it for errors would take half a minute.
  if (flooded(child))
    g_string_erase(child->output, KEPT_OF_FLOOD, (gssize)child->output->len - 2L * KEPT_OF_FLOOD);
  result->output = child_take_output(child);
  close_fd(&child->control);
  close_fd(&child->output_fd);
  close_fd(&child->channel);
  g_string_free(child->output, TRUE);
  g_string_free(child->received, TRUE);
  g_free(child);
  return result;
}

ChildResult *child_run(const ChildSpec *spec) {
  Child *child = start(spec, FALSE);
  while (!child->ended)
    await(child, 0);
  return child_finish(child);
}

gboolean child_succeeded(const ChildResult *result) {
  return result->end == CHILD_EXITED && result->code == 0;
}

char *child_describe(const ChildResult *result) {
  switch (result->end) {
  case CHILD_EXITED:
    return g_strdup_printf("exit status %d", result->code);
  case CHILD_SIGNALLED:
    return g_strdup_printf("killed by signal %d (%s)", result->code, g_strsignal(result->code));
  case CHILD_TIMED_OUT:
    return g_strdup("timed out");
  case CHILD_OUT_OF_MEMORY:
    return g_strdup("out of memory: went over the cap");
  case CHILD_FLOODED:
    return g_strdup_printf("printed more than %d MiB", OUTPUT_CAP_MIB);
  case CHILD_STARVED:
    return g_strdup("the machine was too busy to give it its time");
  case CHILD_FILLED_DISK:
    return g_strdup("the disk is full, or it was filling it");
  case CHILD_NOT_STARTED:
    return g_strdup_printf("could not start: %s", result->output);
  case CHILD_LOST:
    break;
  }
  return g_strdup("stopped from outside");
}

void child_result_free(ChildResult *result) {
  if (result)
    g_free(result->output);
  g_free(result);
}
