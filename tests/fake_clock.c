// Preloaded, it moves the time of day by the seconds in the file that $FAKE_CLOCK names.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static long offset(void) {
  char text[32] = "";
  const char *path = getenv("FAKE_CLOCK");
  const long fd = path ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY) : -1;
  syscall(SYS_read, fd, text, sizeof text - 1);
  syscall(SYS_close, fd);
  return strtol(text, NULL, 10);
}

int gettimeofday(struct timeval *tv, void *tz) {
  const int status = (int)syscall(SYS_gettimeofday, tv, tz);
  tv->tv_sec += offset();
  return status;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
  const int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
  tp->tv_sec += clock_id == CLOCK_REALTIME ? offset() : 0;
  return status;
}
