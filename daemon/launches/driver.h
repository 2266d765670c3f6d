// This library is loaded into a user's test, to see which kernels it launches, to swap some for
// another toolkit's, and to record a launch. model/launch_files.h describes its files. It uses only
// libc.
//
// This part calls the real driver and NVRTC, and writes the files.
#pragma once

#include "model/launch_files.h"
#include "replay/replay.h"

#include <limits.h>

#define EXPORTED __attribute__((visibility("default")))

typedef void (*Function)(void);

// The function of that name in the driver or in NVRTC. If there is none, one that gives an error.
Function driver_function(const char *name);

// The real function `name`, which takes `types`.
#define REAL(name, types)                                                                          \
  ({                                                                                               \
    static Function real;                                                                          \
    (int(*) types)(real ? real : (real = driver_function(#name)));                                 \
  })

static inline int driver_synchronize(void) { return REAL(cuCtxSynchronize, (void))(); }

// Either address may be the host's or a device's.
static inline int driver_copy(uint64_t to, uint64_t from, size_t size) {
  return REAL(cuMemcpy, (uint64_t, uint64_t, size_t))(to, from, size);
}

// Writes the path of one of the library's files to `path`, and gives that.
char *launch_file(char path[PATH_MAX], const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void launch_log(char letter, uint64_t key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Saves HASH and `suffix` whole, unless it is there.
void launch_save(uint64_t hash, const char *suffix, const void *bytes, size_t size);
// The content with a zero after it, for the caller to free; or NULL.
char *launch_read(const char *path);

#define HASH_START 0xcbf29ce484222325
uint64_t hash_more(uint64_t hash, const void *bytes, size_t size);
