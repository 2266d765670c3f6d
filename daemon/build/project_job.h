// A project's command as a job, in the build tree of one toolchain.
#pragma once

#include "build/toolkit_view.h"
#include "model/job.h"

#define PROJECT_PYTHON_ENV "python" // in the tree

// Fills in a job that runs `command`. `cache` is where the trees are kept.
gboolean project_job_describe(Job *job, const BuildSpec *spec, const char *command,
                              const char *cache, ToolkitViews *views, GError **error);
// Whether the project's commands install Python packages.
gboolean project_job_installs_packages(const Probe *probe);

// Has the tracer start build/compiler_wrapper.h in place of the job's compilers.
void project_job_wrap_compilers(Job *job);
