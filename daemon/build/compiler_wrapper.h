// Stands in for nvcc and the host compiler in a project's own build, to note each command and to
// compile chosen sources with another toolkit, or else to share host objects (see
// shared_objects.h). The tracer starts it, so any build system will do.
#pragma once

// `argv` is the compiler's own. Gives its exit status.
int compiler_wrapper_main(const char *compiler, char **argv);
