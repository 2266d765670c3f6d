// Reading what the library that watches launches has written, and telling it what to swap.
#pragma once

#include "base/common.h"
#include "model/launch_files.h"

typedef enum { BUILD_GOOD, BUILD_BAD, BUILDS } BuildSide;

// One kernel of the test, in both builds.
typedef struct {
  char *key;
  char *name[BUILDS], *image[BUILDS]; // mangled; its hash. NULL until that side has launched it
  char *obstacle;                     // why it cannot be swapped, or NULL
  char *plan[BUILDS];                 // to swap it in that build; NULL if it need not or cannot be
} WatchedKernel;

typedef struct {
  char *dir;
  int sm;
  GPtrArray *kernels; // WatchedKernel, in the order of their first launches
  GHashTable *by_key;
  GHashTable *images; // hash -> DeviceCode
  GPtrArray *events;  // the lines of the latest run
} LaunchLog;

// Reads what earlier runs have left in `dir`.
LaunchLog *launch_log_new(const char *dir, int sm);
void launch_log_free(LaunchLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LaunchLog, launch_log_free)

// Prepares a run of one build, in which the kernels of `keys` are those of the other.
gboolean launch_log_begin(LaunchLog *log, BuildSide side, const GPtrArray *keys, gboolean compare,
                          GError **error);
// Takes in what that run has written.
void launch_log_end(LaunchLog *log, BuildSide side);
// What follows the letter in the latest run's first such event: the key, a space and a text. Or
// NULL.
const char *launch_log_event(const LaunchLog *log, char letter);
// The kernel of such an event.
WatchedKernel *launch_log_kernel(const LaunchLog *log, const char *event);
// The path of an image's file with that suffix, or NULL if there is none. The caller frees it.
char *launch_log_file(const LaunchLog *log, const char *image, const char *suffix);
// The PTX of an image, or NULL. The caller frees it.
char *launch_log_ptx(LaunchLog *log, const char *image);
