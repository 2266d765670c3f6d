// The C++ compiler that nvcc drives. One serves every nvcc, so that only the toolkit varies.
#pragma once

#include "base/common.h"

typedef struct {
  char *path;
  char *name;           // "g++ 12.2.0"
  int gcc_major;        // 0 when it is not GCC
  GPtrArray *libraries; // the directories that must be on LD_LIBRARY_PATH for it to run
  GPtrArray *runtime;   // the directory of its libstdc++, unless that is the system's
} HostCompiler;

// `program` is a path, a directory holding g++, or a name on the PATH.
HostCompiler *host_compiler_identify(const char *program, GError **error);

// The path of each installed g++, the default first.
GPtrArray *host_compiler_candidates(void);
// The installed g++ that the most of `toolkits` (Install) accept: the default if it is among those,
// else the newest.
HostCompiler *host_compiler_choose(const GPtrArray *toolkits, GError **error);

void host_compiler_free(HostCompiler *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostCompiler, host_compiler_free)

// `newest_gcc` is a toolkit's.
gboolean host_compiler_fits(const HostCompiler *host, int newest_gcc);
