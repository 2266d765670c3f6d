// The process that holds a CUDA context and launches kernels in it. It judges nothing.
//
// It first says what machine it found. Then it answers each request with {"step", "code"}: the last
// thing it tried and CUDA's code for it.
//   {}                            creates the context, or checks that it still works (step "open")
//   {"file": PATH, "job": JOB}    loads a module (step "load") and, for a kernel job, finds (step
//                                 "find") and runs (step "run") it; adds "out" and "ms"
//   {"time_empty_kernels": true}  launches some (step "time"); adds "us", the time that each took
#pragma once

int kernel_process_main(char **args);

// Answers the one request that is its argument, for a tool to watch.
int kernel_process_launch_main(char **args);
