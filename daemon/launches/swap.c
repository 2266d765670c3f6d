#include "launches/swap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = 2 };

int launch_as(const Launch *launch, void *handle) {
  typedef unsigned U;
  const LaunchConfig *config = &launch->config;
  const uint32_t *grid = config->grid, *block = config->block;
  if (launch->call == CALL_EXTENDED)
    return REAL(cuLaunchKernelEx, (const LaunchConfig *, void *, void **, void **))(
        config, handle, launch->parameters, launch->extra);
  if (launch->call == CALL_COOPERATIVE)
    return REAL(cuLaunchCooperativeKernel, (void *, U, U, U, U, U, U, U, void *, void **))(
        handle, grid[0], grid[1], grid[2], block[0], block[1], block[2], config->shared,
        config->stream, launch->parameters);
  return REAL(cuLaunchKernel, (void *, U, U, U, U, U, U, U, void *, void **, void **))(
      handle, grid[0], grid[1], grid[2], block[0], block[1], block[2], config->shared,
      config->stream, launch->parameters, launch->extra);
}

bool launch_is_captured(const Launch *launch) {
  int status = 0;
  return !REAL(cuStreamIsCapturing, (void *, int *))(launch->config.stream, &status) && status;
}

static int find_variable(void *module, const char *name, uint64_t *address, size_t *size) {
  return REAL(cuModuleGetGlobal_v2, (uint64_t *, size_t *, void *, const char *))(address, size,
                                                                                  module, name);
}

static bool add_variables(KernelSwap *swap, void *own_module, void *other_module, char *words) {
  for (const char *name; (name = strsep(&words, " ")) && words;) {
    Variable *variable = &swap->variables[swap->variable_count++];
    size_t other_size = 0;
    variable->name = strsep(&words, " ");
    if (find_variable(own_module, name, &variable->own, &variable->size) ||
        find_variable(other_module, variable->name, &variable->other, &other_size) ||
        other_size != variable->size) {
      launch_log(LAUNCH_NOT_SWAPPED, swap->key, "the two builds differ in the variable %s", name);
      return false;
    }
  }
  return true;
}

static bool load_other(KernelSwap *swap, void *own_module) {
  char path[PATH_MAX], *words = swap->plan;
  char *image = launch_read(launch_file(path, "%s" LAUNCH_IMAGE, strsep(&words, " ")));
  swap->name = strsep(&words, " ");
  void *module = NULL;
  int code =
      image ? REAL(cuModuleLoadData, (void **, const void *))(&module, image) : OUT_OF_MEMORY;
  free(image);
  if (!code)
    code = REAL(cuModuleGetFunction, (void **, void *, const char *))(&swap->other, module,
                                                                      swap->name);
  if (code)
    launch_log(LAUNCH_NOT_SWAPPED, swap->key, "loading the other build gives CUDA error %d", code);
  return !code && add_variables(swap, own_module, module, words);
}

KernelSwap *swap_new(uint64_t key, void *module, void *function) {
  char path[PATH_MAX];
  char *plan = launch_read(launch_file(path, LAUNCH_SWAPS "/%016" PRIx64, key));
  KernelSwap *swap = plan ? malloc(sizeof(KernelSwap)) : NULL;
  if (!swap) {
    free(plan);
    return NULL;
  }
  *swap = (KernelSwap){.key = key,
                       .own = function,
                       .plan = plan,
                       .variables = calloc(strlen(plan) / 4 + 1, sizeof(Variable))};
  if (!swap->variables || !load_other(swap, module)) {
    swap_free(swap);
    return NULL;
  }
  launch_log(LAUNCH_SWAPPED, key, "%s", "");
  return swap;
}

void swap_free(KernelSwap *swap) {
  if (!swap)
    return;
  free(swap->variables);
  free(swap->plan);
  free(swap);
}

// A program may change these before any launch.
static void copy_attributes(const KernelSwap *swap) {
  // CUfunction_attribute: the dynamic shared memory, its carveout, and those of clusters.
  static const int attributes[] = {8, 9, 11, 12, 13, 14, 15};
  int (*get)(int *, int, void *) = REAL(cuFuncGetAttribute, (int *, int, void *));
  for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
    int own = 0, other = 0;
    if (!get(&own, attributes[i], swap->own) && !get(&other, attributes[i], swap->other) &&
        own != other)
      REAL(cuFuncSetAttribute, (void *, int, int))(swap->other, attributes[i], own);
  }
}

// Only what the kernel changed goes back, since it may also have written to the program's own copy
// through a pointer.
static int copy_changes_back(const Variable *variable, const char *before) {
  const size_t size = variable->size;
  char *after = calloc(2, size), *own = after + size;
  int code = after ? driver_copy((uintptr_t)after, variable->other, size) : OUT_OF_MEMORY;
  if (!code && memcmp(before, after, size) != 0) {
    code = driver_copy((uintptr_t)own, variable->own, size);
    for (size_t i = 0; !code && i < size; i++)
      if (after[i] != before[i])
        own[i] = after[i];
    code = code ? code : driver_copy(variable->own, (uintptr_t)own, size);
  }
  free(after);
  return code;
}

static int launch_with_variables(const KernelSwap *swap, const Launch *launch) {
  const Variable *variables = swap->variables, *end = variables + swap->variable_count;
  size_t size = 1;
  for (const Variable *variable = variables; variable < end; variable++)
    size += variable->size;
  char *before = calloc(size, 1), *at = before;
  int code = before ? driver_synchronize() : OUT_OF_MEMORY;
  for (const Variable *variable = variables; variable < end && !code; at += variable++->size) {
    code = driver_copy((uintptr_t)at, variable->own, variable->size);
    code = code ? code : driver_copy(variable->other, (uintptr_t)at, variable->size);
  }
  code = code ? code : driver_synchronize();
  code = code ? code : launch_as(launch, swap->other);
  // A fault in the kernel is left for the program to find where it usually does.
  int later = code ? code : driver_synchronize();
  at = before;
  for (const Variable *variable = variables; variable < end && !later; at += variable++->size)
    later = copy_changes_back(variable, at);
  driver_synchronize();
  free(before);
  return code;
}

int swap_launch(const KernelSwap *swap, const Launch *launch) {
  copy_attributes(swap);
  if (!swap->variable_count)
    return launch_as(launch, swap->other);
  if (!launch_is_captured(launch))
    return launch_with_variables(swap, launch);
  launch_log(LAUNCH_NOT_SWAPPED, swap->key,
             "it is launched from a graph, and its file has __device__ or __constant__ variables");
  return launch_as(launch, launch->handle);
}
