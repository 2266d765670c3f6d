// Finds the lines of a probe's output that report a failure, or may.
#pragma once

#include "base/common.h"

// The first lines that leave no doubt, each NULL if there is none, and all that leave some.
typedef struct {
  char *cuda_error; // reports an error of CUDA or one of its libraries
  int code;         // of that error, or 0 if it has none that we know
  char *failure;    // says that a test or an assertion failed
  GPtrArray *doubtful;
} FailureWords;

// `failed` says that the trial has failed already, and `gpu` that it needs one. Either makes a bare
// "out of memory" CUDA's.
FailureWords *failure_words_find(const char *output, gboolean failed, gboolean gpu);
void failure_words_free(FailureWords *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FailureWords, failure_words_free)
