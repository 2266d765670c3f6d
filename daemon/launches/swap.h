// Launching the other side's build of a kernel in place of the program's own.
#pragma once

#include "launches/driver.h"

typedef struct {
  LaunchConfig config;
  enum { CALL_PLAIN, CALL_EXTENDED, CALL_COOPERATIVE } call;
  void *handle; // a CUfunction or a CUkernel
  void **parameters, **extra;
} Launch;

// Each module has its own copy of a __device__ or __constant__ variable.
typedef struct {
  const char *name; // in the other module
  uint64_t own, other;
  size_t size;
} Variable;

typedef struct {
  uint64_t key;
  void *own, *other; // CUfunction
  const char *name;  // of the other
  Variable *variables;
  size_t variable_count;
  char *plan; // the text that the names point into
} KernelSwap;

// NULL unless there is a plan to swap that kernel, and it can be carried out.
KernelSwap *swap_new(uint64_t key, void *module, void *function);
void swap_free(KernelSwap *swap);
// Makes the launch with `handle` in place of its own.
int launch_as(const Launch *launch, void *handle);
bool launch_is_captured(const Launch *launch);
// Launches the other kernel. The program's variables end as if its own had done that work.
int swap_launch(const KernelSwap *swap, const Launch *launch);
