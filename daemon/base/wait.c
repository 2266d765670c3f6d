#include "base/wait.h"

#include "base/error.h"
#include "base/stop.h"

#include <errno.h>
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
