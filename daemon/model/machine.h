// What a worker found where it runs: the GPU that CUDA numbers 0, and its driver.
#pragma once

#include "model/cell.h"

typedef enum {
  GPU_ABSENT, // no driver or no device: cells wait
  GPU_READY,
  GPU_UNUSABLE, // the driver does not fit the kernel module or the card: cells skip
  GPU_FAULTY,   // anything else: cells are errors
} GpuState;

typedef struct {
  GpuState state;
  char *problem; // why it is not ready
  char *gpu;     // the model
  int sm;
  GPtrArray *models;  // of every visible GPU, in CUDA's order; may be NULL for machine_copy()
  char *driver;       // its version; known once libcuda is loaded, ready or not
  char *driver_build; // that, with the kernel module's
  char *driver_file;  // the libcuda that was loaded
} Machine;

json_t *machine_to_json(const Machine *machine);

// Absent members read as "" and 0.
Machine *machine_from_json(const json_t *json);

// NULL text becomes "".
Machine *machine_copy(const Machine *machine);

// A machine whose GPU is not ready.
Machine *machine_without_gpu(GpuState state, const char *problem);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

// Whether trials on the two are stored under one GPU model and driver.
gboolean machine_alike(const Machine *a, const Machine *b);

// The CUDA_VISIBLE_DEVICES under which GPU number `first` becomes number 0, and the others that are
// visible to us follow. The caller frees it.
char *machine_devices(const Machine *machine, guint first);

// Puts the machine's GPU and driver, if it has them, into `cell`.
void machine_stamp(const Machine *machine, Cell *cell);

// The same for a machine seen through the compat driver of version `asked`, working or not.
void machine_stamp_compat(const Machine *machine, const char *asked, Cell *cell);

// Whether the cell's driver is a compat driver, and not its machine's own.
gboolean machine_used_compat(const Cell *cell);

// Tells a worker, and what it runs, the directory of the compat driver that is asked for.
#define MACHINE_COMPAT_VARIABLE "CUBISECT_DRIVER_PREFIX"
