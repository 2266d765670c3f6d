// A shell script that reproduces a failure without cubisect.
#pragma once

#include "explain/repro_files.h"

// For the bad side, with the toolkit in $CUDA_HOME. It runs in an empty directory. `conditions` is
// the explanation's. The caller frees it.
char *repro_script_write(const Home *home, const Question *question, const json_t *conditions,
                         const ReproFiles *files);
