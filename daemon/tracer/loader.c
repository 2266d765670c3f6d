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

typedef enum { AS_ASKED, REPLACED, OTHER_MAJOR, NOT_FETCHED } Supply;

// What the directories under test have for a library. For REPLACED, `path` gets its place.
static Supply look_up(const char *name, char path[PATH_MAX]) {
  const char *suffix = may_be_cuda(name) ? strstr(name, ".so") : NULL;
  Supply supply = AS_ASKED;
  for (const char *dirs = log_settings()->libraries; suffix && dirs && *dirs;) {
    const int length = (int)strcspn(dirs, ":");
    snprintf(path, PATH_MAX, "%.*s/%s", length, dirs, name);
    if (log_file_size(path, NULL) >= PLACEHOLDER_MOST_BYTES)
      return REPLACED;
    snprintf(path, PATH_MAX, "%.*s/%.*s.so", length, dirs, (int)(suffix - name), name);
    const off_t size = log_file_size(path, NULL);
    if (size >= 0 && supply == AS_ASKED)
      supply = size < PLACEHOLDER_MOST_BYTES ? NOT_FETCHED : OTHER_MAJOR;
    dirs += length + (dirs[length] == ':');
  }
  // NVRTC asks for its built-in headers by their minor version, so another's do no harm.
  return strstr(name, "-builtins.") ? AS_ASKED : supply;
}

static bool is_not_fetched(const char *name) {
  char path[PATH_MAX];
  return look_up(name, path) == NOT_FETCHED;
}

// Python packages open libraries that they may never call, as CuPy does with cuBLAS. So a library
// that is not fetched may be opened from elsewhere, and counts as needed only once something links
// it or looks up one of its symbols. NULL refuses the request.
static char *replacement_for(const char *asked) {
  const char *name = log_base_name(asked);
  char path[PATH_MAX];
  const Supply supply = look_up(name, path);
  if (supply == REPLACED)
    return strdup(path);
  const bool may_open = supply == NOT_FETCHED && strstr(name, ".so.");
  if (supply != AS_ASKED)
    log_text(may_open ? "T" : "N", name);
  return supply == AS_ASKED || may_open ? (char *)asked : NULL;
}

// The loader is not asked again for a library that is open already.
static void note_linked_libraries(const struct link_map *map) {
  uintptr_t names = 0;
  for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_STRTAB) // on some systems the loader has not added the base to it
      names = entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0);
  for (const ElfW(Dyn) *entry = map->l_ld; names && entry->d_tag != DT_NULL; entry++) {
    const char *name =
        (const char *)(names + entry->d_un.d_val); // NOLINT(performance-no-int-to-ptr)
    if (entry->d_tag == DT_NEEDED && is_not_fetched(name))
      log_text("N", name);
  }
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
  if (is_not_fetched(name)) {
    log_text("O", name);
    return LA_FLG_BINDTO;
  }
  note_linked_libraries(map);
  // Once the driver is loaded, its later users are not seen.
  if (is_driver(name))
    note_driver(name);
  else if (name != map->l_name && (may_be_cuda(name) || !log_is_below(map->l_name, "/lib:/lib64")))
    log_path("X", map->l_name);
  return 0;
}

// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *asker,
                                uintptr_t *owner, unsigned *flags, const char *name) {
  (void)index;
  (void)flags;
  (void)name;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const struct link_map *library = (struct link_map *)*owner, *user = (struct link_map *)*asker;
  if (is_not_fetched(log_base_name(library->l_name)) &&
      !is_not_fetched(log_base_name(user->l_name)))
    log_text("N", log_base_name(library->l_name));
  return symbol->st_value;
}
// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
