// The builds of one project with several toolkits compile its host code only once.
#pragma once

#include "build/build_spec.h"
#include "model/job.h"

// Has the build of `job` share objects with the others that use `scratch`, if that is safe.
void shared_objects_enable(Job *job, const BuildSpec *spec, const char *scratch);

// Stands in for one command of the host compiler. `argv` is the compiler's own. Gives its exit
// status, or becomes the compiler.
int shared_objects_compile(const char *compiler, char **argv);
