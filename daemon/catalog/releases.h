// The CUDA releases that are known without asking any source.
#pragma once

#include "base/common.h"

// The two lists of toolkit versions.
#define LIST_NVCC "nvcc"
#define LIST_NVRTC "nvrtc"
// The disassembler comes from the same sources, and is no axis.
#define LIST_NVDISASM "nvdisasm"

typedef struct {
  const char *label, *nvcc, *nvrtc, *runtime, *cccl;
} Release;

gboolean releases_cover(const char *list);

// The compiler versions of every release, in order. Empty for a list that is not a toolkit's.
GPtrArray *releases_versions(const char *list);

// The compiler version of the release that `typed` names, by its label (12.4.1) or by its other
// compiler's version; or else `typed` itself.
const char *releases_compiler(const char *list, const char *typed);

// The first release with exactly this compiler, or NULL.
const Release *releases_find(const char *list, const char *version);

// The other compiler's version in the release that has exactly this one, or NULL.
const char *releases_counterpart(const char *list, const char *version);

// The versions of a library in the releases that have this nvcc or NVRTC, or for NULL in all, in
// order.
GPtrArray *releases_library_versions(const char *library, const char *compiler);
// Whether it has the form of a release's label, such as 13.9.1, and that release is not known.
gboolean releases_is_new_label(const char *typed);

// "12.4" for 12.4.127. The caller frees it.
char *releases_minor(const char *version);
