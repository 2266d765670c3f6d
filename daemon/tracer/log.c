// Files are handled by system calls here, never through libc. Another preloaded library may replace
// those functions and open files of its own in them, as compute-sanitizer's close() does, which
// would bring it back here without end.
#include "tracer/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SEEN_SLOTS = TRACE_SEEN_BYTES / sizeof(uint64_t), MOST_PROBES = 16 };

static TracerSettings settings;
static _Atomic uint64_t *seen; // shared by all processes of the trace; or NULL

static void map_seen_lines(void) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s" TRACE_SEEN_SUFFIX, settings.trace);
  const int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
  if (fd < 0)
    return;
  void *table = mmap(NULL, TRACE_SEEN_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  seen = table == MAP_FAILED ? NULL : table;
  syscall(SYS_close, fd);
}

// Bash has a getenv() of its own, and frees what that returns.
static const char *variable(const char *name) {
  for (char **entry = environ; entry && *entry; entry++)
    if (log_starts_with(*entry, name) && (*entry)[strlen(name)] == '=')
      return *entry + strlen(name) + 1;
  return NULL;
}

// The first call comes before main(), and so before there are threads.
const TracerSettings *log_settings(void) {
  static bool is_read;
  if (is_read || !environ)
    return &settings;
  is_read = true;
  const int saved = errno;
  settings = (TracerSettings){.trace = variable(TRACE_PATH_VARIABLE),
                              .uses = variable(TRACE_USES_VARIABLE),
                              .no_gpu = variable(TRACE_NO_GPU_VARIABLE),
                              .protect = variable(TRACE_PROTECT_VARIABLE),
                              .writable = variable(TRACE_WRITABLE_VARIABLE),
                              .toolkit = variable(REDIRECT_TOOLKIT_VARIABLE),
                              .from = variable(REDIRECT_FROM_VARIABLE),
                              .keep = variable(REDIRECT_KEEP_VARIABLE),
                              .ptxas = variable(REDIRECT_PTXAS_VARIABLE),
                              .wrapper = variable(WRAPPER_VARIABLE),
                              .wrapper_shared = variable(WRAPPER_SHARED_VARIABLE),
                              .wrapper_libraries = variable(WRAPPER_LIBRARIES_VARIABLE),
                              .libraries = variable(REDIRECT_LIBRARIES_VARIABLE)};
  if (settings.trace && settings.uses)
    map_seen_lines();
  errno = saved;
  return &settings;
}

// The table holds the FNV-1a hash of each line. When it is crowded, lines are just written again.
static bool is_repeat(const struct iovec *pieces, size_t count) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; seen && i < count; i++)
    for (const unsigned char *c = pieces[i].iov_base; *c; c++)
      hash = (hash ^ *c) * 0x100000001b3;
  for (uint64_t i = 0; seen && i < MOST_PROBES; i++) {
    uint64_t found = 0;
    if (atomic_compare_exchange_strong(&seen[(hash + i) % SEEN_SLOTS], &found, hash))
      return false;
    if (found == hash)
      return true;
  }
  return false;
}

static struct iovec piece(const char *text) { return (struct iovec){(void *)text, strlen(text)}; }

// The trace is opened each time because programs close descriptors that they did not open.
static void write_line(const char *letter, const char *dir, const char *text) {
  const char *trace = log_settings()->trace;
  const struct iovec line[] = {piece(letter), piece(dir), piece(*dir ? "/./" : ""), piece(text),
                               piece("\n")};
  const int count = sizeof line / sizeof *line;
  if (!trace || is_repeat(line, (size_t)count))
    return;
  const int fd = (int)syscall(SYS_openat, AT_FDCWD, trace, O_WRONLY | O_APPEND | O_CLOEXEC);
  // Without the line a stale result could be served, so losing the whole trace is the safe way.
  if (fd < 0 || syscall(SYS_writev, fd, line, count) < 0)
    syscall(SYS_unlinkat, AT_FDCWD, trace, 0);
  if (fd >= 0)
    syscall(SYS_close, fd);
}

void log_text(const char *letter, const char *text) {
  const int saved = errno;
  write_line(letter, "", text);
  errno = saved;
}

void log_path(const char *letter, const char *path) {
  const int saved = errno;
  char dir[PATH_MAX];
  *dir = '\0';
  if (path && *path && (*path == '/' || getcwd(dir, sizeof dir)))
    write_line(letter, dir, path);
  errno = saved;
}

const char *log_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool log_starts_with(const char *text, const char *start) {
  return !strncmp(text, start, strlen(start));
}

bool log_is_below(const char *path, const char *dirs) {
  while (dirs && *dirs) {
    const size_t length = strcspn(dirs, ":");
    if (length && !strncmp(path, dirs, length) && path[length] == '/')
      return true;
    dirs += length + (dirs[length] == ':');
  }
  return false;
}

off_t log_file_size(const char *path, ino_t *inode) {
  const int saved = errno;
  struct stat info;
  const bool exists = syscall(SYS_newfstatat, AT_FDCWD, path, &info, 0) == 0;
  errno = saved;
  if (exists && inode)
    *inode = info.st_ino;
  return exists ? info.st_size : -1;
}
