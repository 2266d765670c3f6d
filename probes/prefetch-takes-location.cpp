// probe.title: cudaMemPrefetchAsync no longer takes a device number
// probe.link: https://github.com/NVIDIA/stdexec/issues/1619
// probe.tags: headers removed
// probe.workaround: Pass a cudaMemLocation and 0 for the flags in place of the device number.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Prefetch managed memory to a device that is named by its ordinal.
#include <cuda_runtime_api.h>
cudaError_t warm(const float* page, int device) { return cudaMemPrefetchAsync(page, 4096, device, cudaStreamPerThread); }
