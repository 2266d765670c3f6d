#include "base/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

static atomic_int requested;
static int wake = -1;

static void on_signal(int number) {
  const guint64 one = 1;
  requested = number;
  if (write(wake, &one, sizeof one) < 0)
    _exit(128 + number);
}

void stop_on_signals(void) {
  wake = eventfd(0, EFD_CLOEXEC);
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  struct sigaction hangup;
  sigaction(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler != SIG_IGN) // as nohup leaves it
    sigaction(SIGHUP, &action, NULL);
  signal(SIGCHLD, SIG_DFL);
}

int stop_requested(void) { return requested; }

int stop_fd(void) { return wake; }

void stop_finish(void) {
  if (requested) {
    signal(requested, SIG_DFL);
    raise(requested);
  }
}
