#include "base/wait.h"

#include "base/error.h"
#include "base/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

enum { LOCK_PAUSE_MS = 50 };

gboolean wait_for(gint64 milliseconds) {
  poll(&(struct pollfd){.fd = stop_fd(), .events = POLLIN}, 1, (int)milliseconds);
  return !stop_requested();
}

gboolean wait_for_lock(int fd, const char *path, GError **error) {
  while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK)
      return error_from_errno(error, "cannot lock %s", path);
    if (!wait_for(LOCK_PAUSE_MS))
      return error_set(error, "stopped");
  }
  return TRUE;
}

Lock wait_for_file(const char *path, GError **error) {
  g_auto(Lock) lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock < 0)
    error_from_errno(error, "cannot write to %s", path);
  return lock >= 0 && wait_for_lock(lock, path, error) ? g_steal_fd(&lock) : -1;
}
