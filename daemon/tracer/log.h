// The tracer is one library that is loaded into other people's programs: through LD_PRELOAD for
// calls.c, and in a run also through LD_AUDIT for loader.c. It uses only libc, and calls the kernel
// directly wherever it would otherwise trace itself.
//
// This part holds its settings, and writes the trace. model/trace_file.h describes both.
#pragma once

#include "model/trace_file.h"

#include <stdbool.h>
#include <sys/types.h>

#define EXPORTED __attribute__((visibility("default")))

// Read once, because a program may clear its environment. NULL where a variable is not set.
typedef struct {
  const char *trace, *uses, *no_gpu, *protect, *writable;
  const char *toolkit, *from, *keep, *ptxas, *libraries, *wrapper, *wrapper_shared,
      *wrapper_libraries;
} TracerSettings;
const TracerSettings *log_settings(void);

// Neither changes errno.
void log_text(const char *letter, const char *text);
void log_path(const char *letter, const char *path);

const char *log_base_name(const char *path);
bool log_starts_with(const char *text, const char *start);
// Whether `path` lies below one of `dirs`, which are separated by colons and may be NULL.
bool log_is_below(const char *path, const char *dirs);
// The size of a file, or -1 if there is none. `inode` may be NULL.
off_t log_file_size(const char *path, ino_t *inode);
