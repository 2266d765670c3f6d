#include "worker/driver.h"

#include "model/cuda_errors.h"
#include "model/requirement.h"
#include "model/trial.h"

#include <dlfcn.h>
#include <link.h>

enum { CUDA_STUB = 34, CUDA_NO_DEVICE = 100, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

Driver driver;

static Machine *not_ready(int code) {
  g_autofree char *problem = cuda_error_describe(code);
  if (code == CUDA_STUB || code == CUDA_NO_DEVICE)
    return machine_without_gpu(GPU_ABSENT, problem);
  return machine_without_gpu(
      cuda_error_cause(code) == CAUSE_ENVIRONMENT ? GPU_UNUSABLE : GPU_FAULTY, problem);
}

static char *loaded_file(void *library) {
  struct link_map *map = NULL;
  char *file =
      dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 ? files_resolve(map->l_name) : NULL;
  return file ? file : g_strdup("libcuda.so.1");
}

// The API tells only the CUDA level; the driver's own version is in its file name.
static char *version_of(const char *file) {
  char *version = text_capture("\\.so\\.(\\d{3,}\\.[\\d.]+)$", file, 1);
  int level = 0;
  if (version || CUDA(version, &level) != 0)
    return version ? version : g_strdup("unknown");
  return g_strdup_printf(DRIVER_LEVEL_PREFIX "%d.%d", level / 1000, level % 1000 / 10);
}

static char *kernel_module_version(void) {
  g_autofree char *text = NULL;
  g_file_get_contents("/proc/driver/nvidia/version", &text, NULL, NULL);
  char *version = text ? text_capture("\\b\\d{3,}\\.[\\d.]+", text, 0) : NULL;
  return version ? version : g_strdup("unknown");
}

static int add_model(GPtrArray *models, int number) {
  char name[256] = "";
  int device = 0, code = CUDA(device, &device, number);
  code = code ? code : CUDA(device_name, name, sizeof name - 1, device);
  if (!code)
    list_add(models, name);
  return code;
}

static Machine *start(int *device) {
  g_autoptr(GPtrArray) models = list_new();
  int major = 0, minor = 0, count = 0, code = CUDA(init, 0);
  code = code ? code : CUDA(device, device, 0);
  code = code ? code : add_model(models, 0);
  code = code ? code : CUDA(device_attribute, &major, ATTRIBUTE_MAJOR, *device);
  code = code ? code : CUDA(device_attribute, &minor, ATTRIBUTE_MINOR, *device);
  if (code)
    return not_ready(code);
  CUDA(device_count, &count);
  while ((int)models->len < count && !add_model(models, (int)models->len)) {
  }
  return machine_copy(&(Machine){
      .state = GPU_READY, .gpu = models->pdata[0], .sm = major * 10 + minor, .models = models});
}

Machine *driver_open(int *device) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    return machine_without_gpu(GPU_ABSENT, "no NVIDIA driver (libcuda.so.1) was found");
#define DRIVER_BIND(member, name, ...) driver.member = (int (*)(__VA_ARGS__))dlsym(library, name);
  DRIVER_CALLS(DRIVER_BIND)
#undef DRIVER_BIND

  Machine *machine = start(device);
  g_autofree char *file = loaded_file(library);
  g_autofree char *version = version_of(file);
  g_autofree char *module = kernel_module_version();
  g_autofree char *build = g_strdup_printf("%s on kernel module %s", version, module);
  trial_set_text(&machine->driver_file, file);
  trial_set_text(&machine->driver, version);
  trial_set_text(&machine->driver_build, build);
  return machine;
}
