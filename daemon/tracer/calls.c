// Preloaded into every process of a compile or a run, to note each file that it reads.
//
// For a compile, that list is what a cached result depends on, and so it has the files that were
// sought in vain too. No compiler option gives it: NVRTC has none, and -MD misses libraries, and
// headers that would be found first if they came to exist.
//
// In a run, a path into another toolkit is redirected, and the user's project is not written to.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "tracer/log.h"
#include "tracer/redirect.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int note_object(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size;
  (void)unused;
  if (strchr(object->dlpi_name, '/'))
    log_path("X", object->dlpi_name);
  return 0;
}

// The C library passes the arguments of main() to a constructor.
__attribute__((constructor)) static void note_program(int argc, char **argv) {
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) > 0 && argc)
    redirect_program(path, argv);
  log_path("X", path);
  redirect_to_wrapper(path, argc, argv);
  if (!log_settings()->uses)
    dl_iterate_phdr(note_object, NULL);
}

static void note_miss(const char *path) {
  if (!log_settings()->uses)
    log_path("R", path);
}

static void note_open(const char *path, bool writes, bool opened) {
  if (!opened && !writes)
    note_miss(path);
  else if (opened && (!writes || log_settings()->uses))
    log_path(writes ? "W" : "R", path);
}

static bool refuse_write(const char *path) {
  const TracerSettings *settings = log_settings();
  char full[2 * PATH_MAX];
  if (!settings->protect || !path)
    return false;
  if (*path != '/' && getcwd(full, PATH_MAX)) {
    snprintf(full + strlen(full), PATH_MAX, "/%s", path);
    path = full;
  }
  if (!log_is_below(path, settings->protect) || log_is_below(path, settings->writable) ||
      strstr(path, "/../"))
    return false;
  errno = EROFS;
  return true;
}

#define NEXT(name)                                                                                 \
  ({                                                                                               \
    static __typeof__(&(name)) next;                                                               \
    next ? next : (next = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name));                           \
  })

// `is_plain` says that `path` does not start at a directory's descriptor.
#define OPEN_BODY(is_plain, call)                                                                  \
  {                                                                                                \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const unsigned mode = va_arg(rest, unsigned);                                                  \
    va_end(rest);                                                                                  \
    char buffer[PATH_MAX];                                                                         \
    const bool writes = (flags & O_ACCMODE) != O_RDONLY, traced = (is_plain);                      \
    if (traced && writes && refuse_write(path))                                                    \
      return -1;                                                                                   \
    path = writes ? path : redirect_path(path, buffer);                                            \
    const int fd = call;                                                                           \
    if (traced)                                                                                    \
      note_open(path, writes, fd >= 0);                                                            \
    return fd;                                                                                     \
  }

#define TRACE_OPEN(name)                                                                           \
  EXPORTED int name(const char *path, int flags, ...);                                             \
  int name(const char *path, int flags, ...) OPEN_BODY(true, NEXT(name)(path, flags, mode))

#define TRACE_OPENAT(name)                                                                         \
  EXPORTED int name(int dir, const char *path, int flags, ...);                                    \
  int name(int dir, const char *path, int flags, ...)                                              \
      OPEN_BODY(dir == AT_FDCWD || (path && *path == '/'), NEXT(name)(dir, path, flags, mode))

// A fortified program calls these when its flags are not constant.
#define TRACE_CHECKED_OPEN(name)                                                                   \
  EXPORTED int name(const char *path, int flags);                                                  \
  int name(const char *path, int flags) { return open64(path, flags, 0); }

#define TRACE_FOPEN(name)                                                                          \
  EXPORTED FILE *name(const char *filename, const char *modes) {                                   \
    char buffer[PATH_MAX];                                                                         \
    const bool writes = *modes != 'r';                                                             \
    if ((writes || strchr(modes, '+')) && refuse_write(filename))                                  \
      return NULL;                                                                                 \
    filename = writes ? filename : redirect_path(filename, buffer);                                \
    FILE *file = NEXT(name)(filename, modes);                                                      \
    note_open(filename, writes, file != NULL);                                                     \
    return file;                                                                                   \
  }

// A search often asks first, and never opens what is not there.
#define TRACE_MISS(function, parameters, arguments)                                                \
  EXPORTED int function parameters;                                                                \
  int function parameters {                                                                        \
    char buffer[PATH_MAX];                                                                         \
    name = redirect_path(name, buffer);                                                            \
    const int result = NEXT(function) arguments;                                                   \
    if (result != 0)                                                                               \
      note_miss(name);                                                                             \
    return result;                                                                                 \
  }

// A Makefile may name /usr/local/cuda/bin/nvcc on a machine that has no such file.
#define REDIRECT_EXEC(function, parameters, arguments)                                             \
  EXPORTED int function parameters;                                                                \
  int function parameters {                                                                        \
    char buffer[PATH_MAX];                                                                         \
    path = redirect_path(path, buffer);                                                            \
    return NEXT(function) arguments;                                                               \
  }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
TRACE_OPEN(open)
TRACE_OPEN(open64)
TRACE_OPENAT(openat)
TRACE_OPENAT(openat64)
TRACE_CHECKED_OPEN(__open_2)
TRACE_CHECKED_OPEN(__open64_2)
TRACE_FOPEN(fopen)
TRACE_FOPEN(fopen64)
TRACE_MISS(stat, (const char *name, void *info), (name, info))
TRACE_MISS(stat64, (const char *name, void *info), (name, info))
TRACE_MISS(__xstat, (int abi, const char *name, void *info), (abi, name, info))
TRACE_MISS(__xstat64, (int abi, const char *name, void *info), (abi, name, info))
TRACE_MISS(access, (const char *name, int type), (name, type))
REDIRECT_EXEC(execve, (const char *path, char *const argv[], char *const envp[]),
              (path, argv, envp))
REDIRECT_EXEC(execvp, (const char *path, char *const argv[]), (path, argv))
REDIRECT_EXEC(posix_spawn,
              (pid_t * pid, const char *path, const void *actions, const void *attributes,
               char *const argv[], char *const envp[]),
              (pid, path, actions, attributes, argv, envp))
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

EXPORTED int mkdir(const char *path, mode_t mode);
int mkdir(const char *path, mode_t mode) {
  // `mkdir -p` also asks for the directories that are there already.
  if (log_file_size(path, NULL) < 0 && refuse_write(path))
    return -1;
  const int result = NEXT(mkdir)(path, mode);
  if (result == 0 && log_settings()->uses)
    log_path("D", path);
  return result;
}

// nvcc runs each of its steps with this function.
EXPORTED int system(const char *command) {
  const bool is_step =
      command && !strchr(command, '\n') && !strcmp(program_invocation_short_name, "nvcc");
  // Of a whole build's steps, only those that name a target are of interest.
  if (is_step && (!log_settings()->uses || strstr(command, "cicc")))
    log_text("S", command);
  const int status = NEXT(system)(command);
  if (is_step && status == 0 && !log_settings()->uses)
    log_text("P", command);
  return status;
}

static int note_compiler(struct dl_phdr_info *object, size_t size, void *unused) {
  return strstr(object->dlpi_name, "/libnv") ? note_object(object, size, unused) : 0;
}

// Called by the worker, to record what it loaded by dlopen.
EXPORTED void cubisect_trace_loaded(void);
void cubisect_trace_loaded(void) { dl_iterate_phdr(note_compiler, NULL); }
