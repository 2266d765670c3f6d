// The process that holds a CUDA context and launches kernels in it. It judges nothing.
// It first says what machine it found, and then answers each request (see kernel_call.h).
#pragma once

#include "base/common.h"

int kernel_process_main(char **args);

// Answers the one request that is its argument, for a tool to watch.
int kernel_process_launch_main(char **args);
