// The dynamic loader's auditing interface, which lets dlsym() answer with our hooks. The library is
// loaded twice: as an auditor, with a libc of its own, and preloaded into the program. The hooks
// that run must be those of the second copy.
#include "launches/hooks.h"

#include <link.h>
#include <string.h>

extern const char __ehdr_start[] __attribute__((visibility("hidden"))); // NOLINT: the linker's name

static const struct link_map *preloaded;

EXPORTED unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter): <link.h> declares it
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
  (void)cookie;
  if (lmid == LM_ID_BASE && strstr(map->l_name, LAUNCH_LIBRARY))
    preloaded = map;
  const bool is_hooked = strstr(map->l_name, "/libcuda.so") || strstr(map->l_name, "/libnvrtc.so");
  return is_hooked ? LA_FLG_BINDTO : 0;
}

// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *asker,
                                uintptr_t *owner, unsigned *flags, const char *name) {
  (void)index;
  (void)owner;
  const bool is_from_program = preloaded && *asker != (uintptr_t)preloaded;
  const Function hook = is_from_program && *flags & LA_SYMB_DLSYM ? hooks_find(name) : NULL;
  return hook ? (uintptr_t)hook - (uintptr_t)__ehdr_start + preloaded->l_addr : symbol->st_value;
}
// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
