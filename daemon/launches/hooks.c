// A program reaches the driver in three ways. If it links the driver, it gets these functions since
// the library is preloaded. If it uses dlsym(), loader.c answers with them. The CUDA runtime asks
// cuGetProcAddress(), which is one of them.
#include "launches/hooks.h"

#include "launches/images.h"
#include "launches/kernels.h"
#include "launches/record.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PER_THREAD_FLAG = 2, FIRST_VERSION_OF_V2 = 12000, LONGEST_NAME = 64 };
#define STREAM_PER_THREAD ((void *)2)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define HOOK(name, parameters)                                                                     \
  EXPORTED int name parameters;                                                                    \
  int name parameters

static int launch(Launch request, bool is_per_thread) {
  if (is_per_thread && !request.config.stream)
    request.config.stream = STREAM_PER_THREAD; // NOLINT(performance-no-int-to-ptr)
  char path[PATH_MAX];
  pthread_mutex_lock(&lock);
  const KernelSwap *swap = kernels_find_swap(request.handle);
  int code = 0;
  if (swap && access(launch_file(path, LAUNCH_SWAPS "/" LAUNCH_COMPARE), F_OK) == 0)
    code = record_launch(swap, &request);
  else if (swap)
    code = swap_launch(swap, &request);
  pthread_mutex_unlock(&lock);
  return swap ? code : launch_as(&request, request.handle);
}

#define SHAPE                                                                                      \
  unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,   \
      void *stream
#define CONFIG                                                                                     \
  { {gx, gy, gz}, {bx, by, bz}, shared, stream, NULL, 0 }

#define LAUNCH_HOOKS(suffix, is_per_thread)                                                        \
  HOOK(cuLaunchKernel##suffix, (void *handle, SHAPE, void **parameters, void **extra)) {           \
    return launch((Launch){CONFIG, CALL_PLAIN, handle, parameters, extra}, is_per_thread);         \
  }                                                                                                \
  HOOK(cuLaunchCooperativeKernel##suffix, (void *handle, SHAPE, void **parameters)) {              \
    return launch((Launch){CONFIG, CALL_COOPERATIVE, handle, parameters, NULL}, is_per_thread);    \
  }                                                                                                \
  HOOK(cuLaunchKernelEx##suffix,                                                                   \
       (const LaunchConfig *config, void *handle, void **parameters, void **extra)) {              \
    return launch((Launch){*config, CALL_EXTENDED, handle, parameters, extra}, is_per_thread);     \
  }

LAUNCH_HOOKS(, false)
LAUNCH_HOOKS(_ptsz, true)

static int note_load(int code, void *const *handle, bool is_library, const void *image) {
  pthread_mutex_lock(&lock);
  if (!code && image)
    images_add(*handle, is_library, image);
  pthread_mutex_unlock(&lock);
  return code;
}

static int note_load_of_file(int code, void *const *handle, bool is_library, const char *path) {
  char *image = code ? NULL : launch_read(path);
  note_load(code, handle, is_library, image);
  free(image);
  return code;
}

static void note_unload(void *handle) {
  pthread_mutex_lock(&lock);
  images_remove(handle);
  kernels_forget_handles();
  pthread_mutex_unlock(&lock);
}

#define LOAD_HOOK(name, parameters, arguments, note, is_library)                                   \
  HOOK(name, parameters) {                                                                         \
    return note(REAL(name, parameters) arguments, handle, is_library, what);                       \
  }
#define OPTIONS void *a, void *b, unsigned c, void *d, void *e, unsigned f

LOAD_HOOK(cuModuleLoad, (void **handle, const char *what), (handle, what), note_load_of_file, false)
LOAD_HOOK(cuModuleLoadData, (void **handle, const void *what), (handle, what), note_load, false)
LOAD_HOOK(cuModuleLoadFatBinary, (void **handle, const void *what), (handle, what), note_load,
          false)
LOAD_HOOK(cuModuleLoadDataEx, (void **handle, const void *what, unsigned a, void *b, void *c),
          (handle, what, a, b, c), note_load, false)
LOAD_HOOK(cuLibraryLoadData, (void **handle, const void *what, OPTIONS),
          (handle, what, a, b, c, d, e, f), note_load, true)
LOAD_HOOK(cuLibraryLoadFromFile, (void **handle, const char *what, OPTIONS),
          (handle, what, a, b, c, d, e, f), note_load_of_file, true)

HOOK(cuModuleUnload, (void *module)) {
  note_unload(module);
  return REAL(cuModuleUnload, (void *))(module);
}

HOOK(cuLibraryUnload, (void *library)) {
  note_unload(library);
  return REAL(cuLibraryUnload, (void *))(library);
}

static int answer_with_hook(int code, const char *name, Function *function, int version,
                            uint64_t flags) {
  const char *suffix = "";
  if (!strcmp(name, "cuGetProcAddress") && version >= FIRST_VERSION_OF_V2)
    suffix = "_v2";
  else if (!strncmp(name, "cuLaunch", strlen("cuLaunch")) && flags & PER_THREAD_FLAG)
    suffix = "_ptsz";
  char exported[LONGEST_NAME];
  snprintf(exported, sizeof exported, "%s%s", name, suffix);
  const Function hook = hooks_find(exported);
  if (!code && hook && *function)
    *function = hook;
  return code;
}

HOOK(cuGetProcAddress, (const char *name, Function *function, int version, uint64_t flags)) {
  const int code = REAL(cuGetProcAddress,
                        (const char *, Function *, int, uint64_t))(name, function, version, flags);
  return answer_with_hook(code, name, function, version, flags);
}

HOOK(cuGetProcAddress_v2,
     (const char *name, Function *function, int version, uint64_t flags, void *status)) {
  const int code = REAL(cuGetProcAddress_v2, (const char *, Function *, int, uint64_t, void *))(
      name, function, version, flags, status);
  return answer_with_hook(code, name, function, version, flags);
}

#define ROW(name)                                                                                  \
  { #name, (Function)(name) }

Function hooks_find(const char *name) {
  static const struct {
    const char *name;
    Function hook;
  } hooks[] = {ROW(cuLaunchKernel),
               ROW(cuLaunchKernel_ptsz),
               ROW(cuLaunchKernelEx),
               ROW(cuLaunchKernelEx_ptsz),
               ROW(cuLaunchCooperativeKernel),
               ROW(cuLaunchCooperativeKernel_ptsz),
               ROW(cuModuleLoad),
               ROW(cuModuleLoadData),
               ROW(cuModuleLoadFatBinary),
               ROW(cuModuleLoadDataEx),
               ROW(cuLibraryLoadData),
               ROW(cuLibraryLoadFromFile),
               ROW(cuModuleUnload),
               ROW(cuLibraryUnload),
               ROW(cuGetProcAddress),
               ROW(cuGetProcAddress_v2),
               ROW(nvrtcCreateProgram),
               ROW(nvrtcAddNameExpression),
               ROW(nvrtcCompileProgram),
               ROW(nvrtcGetCUBIN),
               ROW(nvrtcGetPTX)};
  for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++)
    if (!strcmp(hooks[i].name, name))
      return hooks[i].hook;
  return NULL;
}
