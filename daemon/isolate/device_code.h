// What a cubin, a fatbin, PTX or a host object holds for one GPU.
#pragma once

#include "base/common.h"

typedef struct {
  GHashTable *kernels;   // mangled name -> a digest of its code
  GPtrArray *variables;  // the names of its __device__ and __constant__ variables
  gboolean has_pointers; // one of those starts as the address of a function or of another variable
  char *ptx;             // or NULL
  char *digest;          // of all its code and data, host code too, but not of what made them
} DeviceCode;

// `sm` is such as 90, or 0 for any GPU. What cannot be read has no kernels.
DeviceCode *device_code_read(const char *path, int sm);
void device_code_free(DeviceCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeviceCode, device_code_free)

// The name among `names` that matches `name` as in recording_names_match(), or NULL.
const char *device_code_match(const GPtrArray *names, const char *name);
gboolean device_code_has_kernel(const DeviceCode *code, const char *name);
