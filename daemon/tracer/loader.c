// The dynamic loader's auditing interface, which tells of each library that is asked for and
// loaded. It sees a request by absolute path too, as Python packages make for their wheels'.
#include "tracer/log.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

static bool is_driver(const char *name) {
  return log_starts_with(name, "libcuda.so") || log_starts_with(name, "libnvidia-ml.so") ||
         log_starts_with(name, "libOpenCL.so");
}

static bool may_be_cuda(const char *name) {
  return log_starts_with(name, "libcu") || log_starts_with(name, "libn");
}

// CMake and nvcc ask which GPUs there are, and go on without any.
static bool only_looks_for_gpus(void) {
  const char *program = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
  return program && (strstr(program, "/CMakeFiles/") || strstr(program, "__nvcc_device_query"));
}

static void note_driver(const char *name) {
  if (only_looks_for_gpus())
    return;
  log_text("G", name);
  if (log_settings()->no_gpu)
    kill(0, SIGKILL);
}

// Gives the library's path in one of the directories under test. NULL refuses it, because those
// have another major version of it, or only a placeholder.
static char *replacement_for(const char *asked) {
  const char *name = log_base_name(asked), *suffix = strstr(name, ".so");
  bool is_refused = false;
  for (const char *dirs = log_settings()->libraries; suffix && dirs && *dirs;) {
    const int length = (int)strcspn(dirs, ":");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", length, dirs, name);
    if (log_file_size(path, NULL) >= PLACEHOLDER_MOST_BYTES)
      return strdup(path);
    snprintf(path, sizeof path, "%.*s/%.*s.so", length, dirs, (int)(suffix - name), name);
    is_refused |= log_file_size(path, NULL) >= 0;
    dirs += length + (dirs[length] == ':');
  }
  // NVRTC asks for its built-in headers by their minor version, so another's do no harm.
  if (!is_refused || strstr(name, "-builtins."))
    return (char *)asked;
  log_text("N", name);
  return NULL;
}

EXPORTED unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter): <link.h> declares it
EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
  if (flag != LA_SER_ORIG)
    return (char *)name;
  const struct link_map *asker = (struct link_map *)*cookie; // NOLINT(performance-no-int-to-ptr)
  const char *library = log_base_name(name), *by = log_base_name(asker->l_name);
  if (!is_driver(library))
    return may_be_cuda(library) ? replacement_for(name) : (char *)name;
  // NVRTC and nvJitLink look for the driver only to share its cache, and work without it.
  if (!log_starts_with(by, "libnvrtc.") && !log_starts_with(by, "libnvJitLink."))
    note_driver(library);
  return (char *)name;
}

// NOLINTNEXTLINE(readability-non-const-parameter): <link.h> declares it
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
  (void)lmid;
  (void)cookie;
  const char *name = log_base_name(map->l_name);
  // Once the driver is loaded, its later users are not seen.
  if (is_driver(name))
    note_driver(name);
  else if (name != map->l_name && (may_be_cuda(name) || !log_is_below(map->l_name, "/lib:/lib64")))
    log_path("X", map->l_name);
  return 0;
}
