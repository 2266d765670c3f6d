// A probe that is made from a compiler's command, and whose headers still lie where they were read.
#pragma once

#include "build/build_log.h"
#include "isolate/guilty_kernels.h"

typedef struct {
  char *file; // probe.cu or the like
  char *code;
  Compiler compiler;
  GPtrArray *flags;
  GPtrArray *headers; // CopiedFile: those that NVRTC was given in memory
} Draft;

void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

// Each gives NULL if the source cannot be read.
Draft *draft_of_compile(const BuildCommand *command);
// The sources that went into a link, in one command. `commands` is the whole build's.
Draft *draft_of_link(const BuildCommand *link, const GPtrArray *commands);
Draft *draft_of_probe(const Probe *probe, const Variant *variant);
Draft *draft_of_nvrtc(const char *path); // see LAUNCH_SOURCE
Draft *draft_of_ptx(const char *ptx);

// Leaves the target to cubisect. Says whether the flags had named one.
gboolean draft_drop_targets(Draft *draft);
// Leaves only the flags that bear on a cubin.
void draft_drop_host_flags(Draft *draft);
