// Making a recorded launch again, in the current context of a driver that is already loaded.
#pragma once

#include "replay/recording.h"

// The driver's CUlaunchAttribute and CUlaunchConfig.
enum { LAUNCH_COOPERATIVE = 2, LAUNCH_CLUSTER = 4 };
typedef struct {
  uint32_t id, padding;
  _Alignas(8) uint32_t value[16];
} LaunchAttribute;
typedef struct {
  uint32_t grid[3], block[3], shared;
  void *stream;
  LaunchAttribute *attributes;
  uint32_t attribute_count;
} LaunchConfig;

typedef struct {
  int code;        // CUDA's
  bool has_kernel; // whether the module has the kernel, with variables of the recorded sizes
  bool is_wrong;
  uint32_t got, wanted; // the first wrong word
} ReplayResult;

// `image` is what `module` was loaded from. The recording is used up.
ReplayResult replay_run(Recording *recording, void *module, const char *image, size_t image_size);
