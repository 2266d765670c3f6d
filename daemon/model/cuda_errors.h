// CUDA's error codes, names and texts, and whose fault each one is.
#pragma once

#include "base/common.h"

typedef enum {
  CAUSE_CODE,        // may be the probe's or the version's
  CAUSE_ENVIRONMENT, // this driver or GPU cannot run the code: a skip
  CAUSE_CONTENTION,  // the GPU is busy or full: an error
  CAUSE_HARDWARE,    // an error, whatever failure the probe looks for
} ErrorCause;

enum { CUDA_OUT_OF_MEMORY = 2 };

ErrorCause cuda_error_cause(int code);

// Whether a kernel faulted or could not be started, which a test hardly ever intends.
gboolean cuda_error_is_fault(int code);

// Whether correct programs get it in the normal course of things, as they do "not ready".
gboolean cuda_error_is_routine(int code);

// Whether programs that know nothing of CUDA print its text too, as they do "file not found".
gboolean cuda_error_has_everyday_text(int code);

// "CUDA error 715 (cudaErrorIllegalInstruction, ...): an illegal instruction was encountered"
char *cuda_error_describe(int code);

// Matches any of the runtime's and the driver's error names and texts, and "CUDA error 700".
const GRegex *cuda_error_regex(void);

// The code of the first error named in `text`: 0 for none, -1 for a name with no known code.
int cuda_error_find(const char *text);
