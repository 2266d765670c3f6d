// Reading a compiler's exit and its log.
#pragma once

#include "base/child.h"
#include "build/build_spec.h"
#include "build/trace.h"
#include "model/missing_file.h"

// Concludes a compile's trial. `retry` says that an attempt just erred, and nothing else is
// running.
void diagnose_compile(Trial *trial, const ChildResult *result, gboolean nvrtc, gboolean retry);

// The directories of the toolkit's headers, with those of its libraries. The caller frees the list.
GPtrArray *diagnose_includes(const BuildSpec *spec);

// Sets the trial aside because it read `path`, a header of another toolkit, for want of its own.
void diagnose_foreign_header(Trial *trial, const BuildSpec *spec, const char *path);

// Sets a pass aside if the compile read nothing of a version on one of its other axes.
void diagnose_unused_versions(Trial *trial, const BuildSpec *spec, const Trace *trace);
// Adds "registers" (the most of any kernel) and "spills" (bytes stored and loaded) to `metrics`.
void diagnose_resources(json_t *metrics, const char *log);
