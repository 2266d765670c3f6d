// A file is replaced only if the toolkit under test has one of that name. Otherwise the program
// gets what it asked for, and the trace shows that it used another toolkit's file.
#include "tracer/redirect.h"

#include "tracer/log.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __aarch64__
#define TRIPLET "aarch64-linux-gnu"
#define TARGET "/targets/sbsa-linux/"
#else
#define TRIPLET "x86_64-linux-gnu"
#define TARGET "/targets/x86_64-linux/"
#endif

enum { LARGEST_WRAPPER = 1 << 16 };

static const char *after_next_slash(const char *text) {
  const char *slash = strchr(text, '/');
  return slash ? slash + 1 : NULL;
}

// What follows the toolkit's own directory in a path, or NULL if it is not within a toolkit.
static const char *within_toolkit(const char *path) {
  const char *from = log_settings()->from;
  const char *target = strstr(path, TARGET), *wheel = strstr(path, "/nvidia/");
  if (target)
    return target + strlen(TARGET);
  if (from && log_is_below(path, from))
    return path + strlen(from) + 1;
  if (log_starts_with(path, "/usr/local/cuda") || log_starts_with(path, "/opt/cuda"))
    return after_next_slash(strstr(path, "/cuda") + 1);
  return wheel ? after_next_slash(wheel + strlen("/nvidia/")) : NULL;
}

// Distributions put a toolkit's files among all the others.
static bool replace_systems(const char *path, char *buffer) {
  static const char *const places[][2] = {{"/usr/include/", "include"},
                                          {"/usr/local/include/", "include"},
                                          {"/usr/lib/" TRIPLET "/", "lib64"},
                                          {"/usr/local/lib/", "lib64"},
                                          {"/usr/local/lib64/", "lib64"}};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    const char *name = log_starts_with(path, places[i][0]) ? path + strlen(places[i][0]) : "";
    if (!*name || strstr(name, ".."))
      continue;
    snprintf(buffer, PATH_MAX, "%s/%s/%s", log_settings()->toolkit, places[i][1], name);
    return log_file_size(buffer, NULL) >= 0 && log_file_size(path, NULL) >= 0;
  }
  return false;
}

const char *redirect_path(const char *path, char *buffer) {
  const TracerSettings *settings = log_settings();
  if (!settings->toolkit || !path || *path != '/' || log_is_below(path, settings->toolkit) ||
      log_is_below(path, settings->keep))
    return path;
  const char *rest = within_toolkit(path);
  if (!rest || !*rest || *rest == '.')
    return replace_systems(path, buffer) ? buffer : path;
  snprintf(buffer, PATH_MAX, "%s/%s", settings->toolkit, rest);
  return log_file_size(buffer, NULL) >= 0 ? buffer : path;
}

// Doing this as the program starts covers every way in which it can be started.
void redirect_program(const char *own_path, char **argv) {
  const TracerSettings *settings = log_settings();
  const char *name = log_base_name(own_path);
  const bool is_ptxas = log_starts_with(name, "ptxas"); // Triton also has a ptxas-blackwell
  char wanted[PATH_MAX];
  if (is_ptxas && settings->ptxas)
    snprintf(wanted, sizeof wanted, "%s", settings->ptxas);
  else if (settings->toolkit && !log_is_below(own_path, settings->keep) &&
           (!strcmp(name, "nvcc") || !strcmp(name, "nvlink") || !strcmp(name, "fatbinary")))
    snprintf(wanted, sizeof wanted, "%s/bin/%s", settings->toolkit, name);
  else
    return;
  ino_t ours = 0, theirs = 0;
  log_file_size(own_path, &ours);
  // A script would only start this program again.
  if (log_file_size(wanted, &theirs) < LARGEST_WRAPPER || !*argv)
    return;
  // nvcc finds its headers and tools beside the name that it was started by.
  const bool has_wrong_name =
      !strcmp(name, "nvcc") && strchr(*argv, '/') && strcmp(*argv, wanted) != 0;
  if (ours == theirs && !has_wrong_name)
    return;
  char *const typed = *argv;
  *argv = wanted;
  syscall(SYS_execve, wanted, argv, environ);
  *argv = typed;
}

static bool is_compiler(const char *name) {
  return !strcmp(name, "nvcc") || strstr(name, "g++") || strstr(name, "c++-") ||
         !strcmp(name, "c++") || log_starts_with(name, "clang-1") ||
         log_starts_with(name, "clang-2");
}

// A compile with -x is left alone, since that is how nvcc runs the host compiler.
static bool makes_host_object(const char *name, char **argv) {
  bool compiles = false;
  for (char **word = argv + 1; *word; word++) {
    if (!strcmp(*word, "-x"))
      return false;
    compiles |= !strcmp(*word, "-c");
  }
  return compiles && strcmp(name, "nvcc") != 0;
}

// The hidden entries are never freed, because the process is about to be replaced.
static char **environment_of_wrapper(void) {
  size_t count = 0;
  while (environ[count])
    count++;
  char **env = calloc(count + 2, sizeof(char *));
  for (size_t i = 0; env && i < count; i++)
    if (!log_starts_with(environ[i], "LD_") ||
        asprintf(&env[i], WRAPPER_HIDDEN_PREFIX "%s", environ[i]) < 0)
      env[i] = environ[i];
  if (env)
    env[count] = (char *)log_settings()->wrapper_libraries;
  return env;
}

void redirect_to_wrapper(char *own_path, int argc, char **argv) {
  const TracerSettings *settings = log_settings();
  const char *name = log_base_name(own_path);
  if (!settings->wrapper || argc < 1 || !is_compiler(name) ||
      (settings->wrapper_shared && !makes_host_object(name, argv)))
    return;
  char **words = calloc((size_t)argc + 4, sizeof(char *)), **env = environment_of_wrapper();
  if (words && env) {
    const char *const start[] = {settings->wrapper, WRAPPER_MODE, own_path};
    memcpy((void *)words, (const void *)start, sizeof start);
    memcpy((void *)(words + 3), (void *)argv, (size_t)argc * sizeof(char *));
    syscall(SYS_execve, settings->wrapper, words, env);
  }
  free((void *)words);
  free((void *)env);
}
