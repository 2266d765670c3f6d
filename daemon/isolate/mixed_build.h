// A project that one toolkit builds and links, while the other compiles some of its sources.
#pragma once

#include "build/build_log.h"
#include "isolate/isolator.h"

typedef struct {
  Isolator *isolator;
  gboolean links_with_bad;
  char *dir;           // of its build log
  char *copy;          // of the project, once it has been built
  GPtrArray *commands; // BuildCommand, as of the latest build
  MixPlan *plan;
} MixedBuild;

MixedBuild *mixed_build_new(Isolator *isolator, gboolean links_with_bad);
void mixed_build_free(MixedBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MixedBuild, mixed_build_free)

// Builds all of it with its own toolkit, and runs the test. That fills in `commands`.
MixResult mixed_build_try_whole(MixedBuild *build);
// The sources that a toolkit has a part in compiling. The caller frees the list.
GPtrArray *mixed_build_sources(const MixedBuild *build);
// A TryMix over those sources.
MixResult mixed_build_try(const GPtrArray *bad_sources, MixPurpose purpose, gpointer data);
// Tries the bad build with one more flag of nvcc on some sources.
MixResult mixed_build_try_flag(MixedBuild *build, const GPtrArray *sources, const char *flag);
// Whether the two toolkits have made the same code of a source.
gboolean mixed_build_is_same(const MixedBuild *build, const char *source);
// The compile whose object has that kernel, or NULL. `sources` may be NULL for all.
const BuildCommand *mixed_build_find_kernel(const MixedBuild *build, const char *kernel,
                                            const GPtrArray *sources);
// A source's path from the top of the project. The caller frees it.
char *mixed_build_name(const MixedBuild *build, const char *source);
