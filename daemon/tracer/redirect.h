// Giving a program the toolkit under test where it reaches for another.
#pragma once

// The same file in the toolkit under test, written to `buffer` of PATH_MAX bytes; or else `path`.
const char *redirect_path(const char *path, char *buffer);
// If this process is another toolkit's nvcc, ptxas or the like, replaces it with the right one.
void redirect_program(const char *own_path, char **argv);
// If this process is a compiler and a wrapper is set, replaces it with the wrapper.
void redirect_to_wrapper(char *own_path, int argc, char **argv);
