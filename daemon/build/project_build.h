// A project's compile stage: bringing its build tree up to date, and running its build command.
#pragma once

#include "build/compile.h"

// Without a build command the result is a pass, once the tree is ready. Safe on several threads.
Compiled *project_build(Builder *builder, const BuildSpec *spec, Reuse reuse, gboolean retry);
// The libraries of the toolchain that what was built in `tree` loads. The caller frees the list.
GPtrArray *project_build_libraries(const char *tree, const char *view, const BuildSpec *spec);
