// Preloaded into every process of a compile, to note each file that it reads or looks for in vain.
// That list is what a cached result depends on. No compiler option gives it: NVRTC has none, and
// -MD misses libraries, and headers that would be found first if they came to exist.
//
// A line of $CUBISECT_TRACE is a letter and an absolute path: R read or sought, X executed or
// loaded. A relative path is written as "CWD/./PATH". Or it is a letter and the command of one of
// nvcc's steps: S started, P passed. Only libc is used here.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static struct iovec piece(const char *text) { return (struct iovec){(void *)text, strlen(text)}; }

// The trace is opened each time because programs close descriptors that they did not open.
static void write_line(const char *letter, const char *dir, const char *text) {
  const int saved = errno;
  const char *trace = getenv("CUBISECT_TRACE");
  if (!trace)
    return;
  const struct iovec line[] = {piece(letter), piece(dir), piece(*dir ? "/./" : ""), piece(text),
                               piece("\n")};
  const int fd = (int)syscall(SYS_openat, AT_FDCWD, trace, O_WRONLY | O_APPEND | O_CLOEXEC);
  // Without the line a stale result could be served, so losing the whole trace is the safe way.
  if (fd < 0 || writev(fd, line, sizeof line / sizeof *line) < 0)
    unlink(trace);
  if (fd >= 0)
    close(fd);
  errno = saved;
}

static void note(const char *letter, const char *path) {
  const int saved = errno;
  char dir[PATH_MAX] = "";
  if (path && *path && (*path == '/' || getcwd(dir, sizeof dir)))
    write_line(letter, dir, path);
  errno = saved;
}

static int note_object(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size;
  (void)unused;
  if (strchr(object->dlpi_name, '/'))
    note("X", object->dlpi_name);
  return 0;
}

__attribute__((constructor)) static void note_program(void) {
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) > 0)
    note("X", path);
  dl_iterate_phdr(note_object, NULL);
}

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

#define TRACE_OPEN(name)                                                                           \
  int name(const char *path, int flags, ...);                                                      \
  int name(const char *path, int flags, ...) {                                                     \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const unsigned mode = va_arg(rest, unsigned);                                                  \
    va_end(rest);                                                                                  \
    if ((flags & O_ACCMODE) == O_RDONLY)                                                           \
      note("R", path);                                                                             \
    return NEXT(name)(path, flags, mode);                                                          \
  }

#define TRACE_FOPEN(name)                                                                          \
  FILE *name(const char *filename, const char *modes) {                                            \
    if (*modes == 'r')                                                                             \
      note("R", filename);                                                                         \
    return NEXT(name)(filename, modes);                                                            \
  }

// A search often asks first, and never opens what is not there.
#define TRACE_MISS(name, parameters, arguments)                                                    \
  int name parameters;                                                                             \
  int name parameters {                                                                            \
    const int result = NEXT(name) arguments;                                                       \
    if (result != 0)                                                                               \
      note("R", path);                                                                             \
    return result;                                                                                 \
  }

TRACE_OPEN(open)
TRACE_OPEN(open64)
TRACE_FOPEN(fopen)
TRACE_FOPEN(fopen64)
TRACE_MISS(stat, (const char *path, void *info), (path, info))
TRACE_MISS(stat64, (const char *path, void *info), (path, info))
TRACE_MISS(__xstat, (int abi, const char *path, void *info), (abi, path, info))
TRACE_MISS(__xstat64, (int abi, const char *path, void *info), (abi, path, info))

int access(const char *name, int type) {
  const int result = NEXT(access)(name, type);
  if (result != 0)
    note("R", name);
  return result;
}

// nvcc runs each of its steps with this function.
int system(const char *command) {
  const int is_step =
      command && !strchr(command, '\n') && !strcmp(program_invocation_short_name, "nvcc");
  if (is_step)
    write_line("S", "", command);
  const int status = NEXT(system)(command);
  if (is_step && status == 0)
    write_line("P", "", command);
  return status;
}

static int note_compiler(struct dl_phdr_info *object, size_t size, void *unused) {
  return strstr(object->dlpi_name, "/libnv") ? note_object(object, size, unused) : 0;
}

// Called by the worker, to record what it loaded by dlopen.
void cubisect_trace_loaded(void);
void cubisect_trace_loaded(void) { dl_iterate_phdr(note_compiler, NULL); }
