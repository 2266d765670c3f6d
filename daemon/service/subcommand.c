#include "service/subcommand.h"

#include "base/child.h"
#include "base/stop.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_US = 20000000, POLL_US = 10000 };

static void tie_to_parent(gpointer parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != GPOINTER_TO_INT(parent))
    _exit(1);
  setsid(); // Ctrl-C and a terminal's hangup are for the daemon to answer
}

gboolean subcommand_start(Subcommand *subcommand, const Home *home, const GPtrArray *words,
                          GError **error) {
  g_autoptr(GPtrArray) argv = list_new();
  list_add(argv, child_program());
  list_extend(argv, words);
  g_ptr_array_add(argv, NULL);
  g_auto(GStrv) env = g_environ_setenv(g_get_environ(), HOME_CONFIG_ON_INPUT, "1", TRUE);
  const char *text = config_text(home->config);
  const int input = memfd_create("configuration", MFD_CLOEXEC);
  *subcommand = (Subcommand){0};
  const gboolean started =
      (pwrite(input, text, strlen(text), 0) == (ssize_t)strlen(text) ||
       error_from_errno(error, "cannot hand on the configuration")) &&
      g_spawn_async_with_fds(NULL, (char **)argv->pdata, env,
                             G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, tie_to_parent,
                             GINT_TO_POINTER(getpid()), &subcommand->pid, input, -1, -1, error);
  if (input >= 0)
    close(input);
  return started;
}

void subcommand_stop(Subcommand *subcommand) {
  if (subcommand->pid && !subcommand->stopped) {
    kill(subcommand->pid,
         stop_requested() == SIGINT ? SIGINT : SIGTERM); // only Ctrl-C cancels jobs
    subcommand->stopped = g_get_monotonic_time();
  }
}

gboolean subcommand_poll(Subcommand *subcommand, GError **failure) {
  int status = 0;
  if (subcommand->pid && subcommand->stopped &&
      g_get_monotonic_time() - subcommand->stopped > GRACE_US)
    kill(subcommand->pid, SIGKILL);
  if (!subcommand->pid || !waitpid(subcommand->pid, &status, WNOHANG))
    return FALSE;
  if (!subcommand->stopped && WIFSIGNALED(status))
    error_set(failure, "it was killed by signal %d", WTERMSIG(status));
  else if (!subcommand->stopped && WEXITSTATUS(status))
    error_set(failure, "it ended with status %d; the daemon's log says why", WEXITSTATUS(status));
  *subcommand = (Subcommand){0};
  return TRUE;
}

void subcommand_end(Subcommand *subcommand) {
  subcommand_stop(subcommand);
  while (subcommand->pid && !subcommand_poll(subcommand, NULL))
    g_usleep(POLL_US);
}
