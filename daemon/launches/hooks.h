// The functions of the driver and of NVRTC that this library stands in for.
#pragma once

#include "launches/driver.h"

// The hook with that exported name, or NULL.
Function hooks_find(const char *name);

EXPORTED int nvrtcCreateProgram(void **program, const char *code, const char *name, int count,
                                const char *const *headers, const char *const *names);
EXPORTED int nvrtcAddNameExpression(void *program, const char *expression);
EXPORTED int nvrtcCompileProgram(void *program, int count, const char *const *options);
EXPORTED int nvrtcGetCUBIN(void *program, char *cubin);
EXPORTED int nvrtcGetPTX(void *program, char *ptx);
