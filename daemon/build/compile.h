// One compile in a fresh process, or its cached result. Safe on several threads.
#pragma once

#include "base/home.h"
#include "build/build_spec.h"
#include "build/toolkit_view.h"
#include "model/explanation.h"
#include "model/trial.h"

typedef struct Builder Builder;

// `cache` and `scratch` are directories of the caller's that outlive the builder.
Builder *builder_new(const Home *home, const char *cache, const char *scratch, GError **error);
void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

const char *builder_cache(const Builder *builder);
const char *builder_scratch(const Builder *builder);
Supplier *builder_supplier(const Builder *builder);
ToolkitViews *builder_views(const Builder *builder);
// A program that launches one kernel, as a probe with these flags. The caller frees it.
Probe *builder_control_probe(const Builder *builder, const char *flags);
// Counts a project's build, among the next two.
void builder_count(Builder *builder, gboolean is_hit);
// How many compilers were really started, and how many results came from the cache.
guint builder_compiles(const Builder *builder);
guint builder_hits(const Builder *builder);

typedef enum {
  REUSE_ANY,
  REUSE_RECENT, // only a result that this builder made
  REUSE_NONE,   // and the plain command, never its steps
} Reuse;

typedef struct {
  Trial *trial;         // a cached result keeps the uid of the compile that made it
  char *output;         // more of the log than the trial keeps
  char *artifact;       // its path in the cache; NULL unless the compile passed
  char *inputs;         // see Cell
  GPtrArray *libraries; // what a program loads of its toolchain, once build.h has looked; or NULL
  char *key;            // of its entry in the cache, if it has one
  CompileStage failed_step; // where nvcc stopped; unknown for other compilers
  gboolean cached;
} Compiled;

// `retry` says that an attempt just ended in an error, and that nothing else is running.
Compiled *compile(Builder *builder, const BuildSpec *spec, gboolean control, Reuse reuse,
                  gboolean retry);
void compiled_free(Compiled *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiled, compiled_free)
