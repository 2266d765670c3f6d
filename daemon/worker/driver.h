// The CUDA driver, loaded at run time and called through one typed table.
#pragma once

#include "model/machine.h"

typedef unsigned long long DevicePointer;

// Member, exported name, parameters. Each returns a CUDA error code.
#define DRIVER_CALLS(X)                                                                            \
  X(init, "cuInit", unsigned)                                                                      \
  X(version, "cuDriverGetVersion", int *)                                                          \
  X(device_count, "cuDeviceGetCount", int *)                                                       \
  X(device, "cuDeviceGet", int *, int)                                                             \
  X(device_name, "cuDeviceGetName", char *, int, int)                                              \
  X(device_attribute, "cuDeviceGetAttribute", int *, int, int)                                     \
  X(create_context, "cuCtxCreate_v2", void **, unsigned, int)                                      \
  X(synchronize, "cuCtxSynchronize", void)                                                         \
  X(allocate, "cuMemAlloc_v2", DevicePointer *, size_t)                                            \
  X(upload, "cuMemcpyHtoD_v2", DevicePointer, const void *, size_t)                                \
  X(download, "cuMemcpyDtoH_v2", void *, DevicePointer, size_t)                                    \
  X(load_module, "cuModuleLoadData", void **, const void *)                                        \
  X(unload_module, "cuModuleUnload", void *)                                                       \
  X(function, "cuModuleGetFunction", void **, void *, const char *)                                \
  X(set_attribute, "cuFuncSetAttribute", void *, int, int)                                         \
  X(launch, "cuLaunchKernel", void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, void *, void **, void **)                                                            \
  X(create_event, "cuEventCreate", void **, unsigned)                                              \
  X(record_event, "cuEventRecord", void *, void *)                                                 \
  X(elapsed, "cuEventElapsedTime", float *, void *, void *)

typedef struct {
#define DRIVER_MEMBER(member, name, ...) int (*(member))(__VA_ARGS__);
  DRIVER_CALLS(DRIVER_MEMBER)
#undef DRIVER_MEMBER
} Driver;

extern Driver driver;

enum { CUDA_NOT_FOUND = 500 };

// Calls the driver. A function that it does not export gives CUDA_NOT_FOUND.
#define CUDA(member, ...) (driver.member ? driver.member(__VA_ARGS__) : CUDA_NOT_FOUND)

// Loads and initialises the driver, and describes device 0, which it puts in `*device`.
Machine *driver_open(int *device);
