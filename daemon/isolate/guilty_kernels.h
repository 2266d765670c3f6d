// The stages that find the kernels behind a failure at run time, and record one launch.
#pragma once

#include "isolate/isolator.h"

// A recorded launch, and what is known of its kernel's code. Paths that do not exist are NULL.
typedef struct {
  char *recording;
  char *kernel, *name; // mangled, and not
  char *nvrtc_source;  // see LAUNCH_SOURCE
  char *ptx;           // the bad side's, as text; or NULL
} RecordedKernel;

void recorded_kernel_free(RecordedKernel *recorded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordedKernel, recorded_kernel_free)

// Says whether a kernel, by its mangled name, may be guilty.
typedef gboolean (*KernelFilter)(const char *kernel, gpointer data);

// Notes the guilty kernels. NULL if it stops short of a recording.
RecordedKernel *guilty_kernels_find(Isolator *isolator, KernelFilter filter, gpointer data);
