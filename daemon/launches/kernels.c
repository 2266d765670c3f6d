#include "launches/kernels.h"

#include "launches/images.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { CAPTURE_MODE_RELAXED = 2 };

typedef struct {
  void *handle;
  uint64_t context;
  KernelSwap *swap;
} Kernel;

// A name, and one image that has a kernel of it.
typedef struct Name {
  struct Name *next;
  uint64_t name, image, key;
} Name;

static void *kernels; // a tree of tsearch()
static Name *names;

static int compare_kernels(const void *a, const void *b) {
  return memcmp(a, b, offsetof(Kernel, swap));
}

static uint64_t key_of(const char *mangled, uint64_t image) {
  const char *program = program_invocation_short_name;
  char *plain = recording_plain_name(mangled);
  const uint64_t name =
      hash_more(hash_more(HASH_START, program, strlen(program) + 1), plain, strlen(plain));
  free(plain);
  uint64_t others = 0;
  for (const Name *seen = names; seen; seen = seen->next) {
    if (seen->name == name && seen->image == image)
      return seen->key;
    others += seen->name == name;
  }
  const uint64_t key = hash_more(name, &others, sizeof others);
  Name *added = malloc(sizeof(Name));
  if (added) {
    *added = (Name){names, name, image, key};
    names = added;
  }
  launch_log(LAUNCH_SEEN, key, "%016" PRIx64 " %s", image, mangled);
  return key;
}

static bool describe(void *function, void **module, const char **name) {
  return !REAL(cuFuncGetName, (const char **, void *))(name, function) &&
         !REAL(cuFuncGetModule, (void **, void *))(module, function);
}

// The runtime passes a CUkernel, which holds for every context, in place of a CUfunction.
static KernelSwap *examine(void *handle) {
  void *function = handle, *module = NULL;
  const char *name = NULL;
  if (!describe(function, &module, &name) &&
      (REAL(cuKernelGetFunction, (void **, void *))(&function, handle) ||
       !describe(function, &module, &name)))
    return NULL;
  const uint64_t image = images_save(module, name);
  return image ? swap_new(key_of(name, image), module, function) : NULL;
}

const KernelSwap *kernels_find_swap(void *handle) {
  Kernel wanted = {.handle = handle};
  REAL(cuCtxGetId, (void *, uint64_t *))(NULL, &wanted.context);
  Kernel *const *found = tfind(&wanted, &kernels, compare_kernels);
  Kernel *kernel = found ? *found : malloc(sizeof(Kernel));
  if (found || !kernel)
    return kernel ? kernel->swap : NULL;
  // Loading a module would otherwise end the capture of a graph.
  int mode = CAPTURE_MODE_RELAXED;
  int (*exchange_mode)(int *) = REAL(cuThreadExchangeStreamCaptureMode, (int *));
  exchange_mode(&mode);
  wanted.swap = examine(handle);
  exchange_mode(&mode);
  *kernel = wanted;
  tsearch(kernel, &kernels, compare_kernels);
  return wanted.swap;
}

static void kernel_free(void *kernel) {
  swap_free(((Kernel *)kernel)->swap);
  free(kernel);
}

void kernels_forget_handles(void) {
  tdestroy(kernels, kernel_free);
  kernels = NULL;
}
