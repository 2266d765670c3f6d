// What the tracer (daemon/tracer) and the programs that start it agree on.
//
// A line of the trace is a letter and an absolute path, in which a relative one is written as
// "CWD/./PATH":
//   R  read; in a compile, also sought in vain      W  written
//   X  executed or loaded                           D  a directory that was made
//   G  a library of the driver was asked for        N  a library was needed, and is not there
//   T  one that is not fetched was asked for        O  another copy of it was opened
// Or it is a letter and the command of one of nvcc's steps: S started, P passed.
#pragma once

#define TRACER "libcubisect-tracer.so"
#define TRACE_FILE "trace" // in the child's temporary directory
// Beside it, if a child may run thousands of programs: a table of the lines that are written.
#define TRACE_SEEN_SUFFIX "-seen"
enum { TRACE_SEEN_BYTES = 1 << 21 };

#define TRACE_PATH_VARIABLE "CUBISECT_TRACE"
// Set for a run, where only what is really used matters. A compile leaves R, X, S and P only.
#define TRACE_USES_VARIABLE "CUBISECT_TRACE_USES"
// Set if the child is to be killed once it asks for the driver, for it may wait for ever.
#define TRACE_NO_GPU_VARIABLE "CUBISECT_TRACE_NO_GPU"
// A directory that is not to be written to, and those below it that may be.
#define TRACE_PROTECT_VARIABLE "CUBISECT_TRACE_PROTECT"
#define TRACE_WRITABLE_VARIABLE "CUBISECT_TRACE_WRITABLE"

// The toolkit whose programs, headers and libraries replace any other's.
#define REDIRECT_TOOLKIT_VARIABLE "CUBISECT_REDIRECT_TOOLKIT"
#define REDIRECT_FROM_VARIABLE "CUBISECT_REDIRECT_FROM" // another toolkit, in an unusual place
#define REDIRECT_KEEP_VARIABLE "CUBISECT_REDIRECT_KEEP" // directories that are left as they are
// The same for single parts: a program, and directories of libraries.
#define REDIRECT_PTXAS_VARIABLE "CUBISECT_REDIRECT_PTXAS"
#define REDIRECT_LIBRARIES_VARIABLE "CUBISECT_REDIRECT_LIBRARIES"

// A program to run in place of each compiler, with WRAPPER_MODE, the compiler's path and its argv.
#define WRAPPER_VARIABLE "CUBISECT_WRAPPER"
#define WRAPPER_MODE "--as-compiler"
#define WRAPPER_DIR_VARIABLE "CUBISECT_WRAPPER_DIR" // tells that program what to do
// The directory of shared host objects. With it, only the commands that make one are wrapped.
#define WRAPPER_SHARED_VARIABLE "CUBISECT_WRAPPER_SHARED"
// The wrapper is not traced, and must not load the build's libraries. So the tracer renames the
// build's LD_ variables with the prefix, and gives it cubisect's own "LD_LIBRARY_PATH=...", which
// the first of these holds.
#define WRAPPER_LIBRARIES_VARIABLE "CUBISECT_WRAPPER_LIBRARIES"
#define WRAPPER_HIDDEN_PREFIX "CUBISECT_HIDDEN_"

// A view's stand-in for a library that is not fetched is smaller than this, and lies here.
enum { PLACEHOLDER_MOST_BYTES = 1024 };
#define PLACEHOLDERS "placeholders"
