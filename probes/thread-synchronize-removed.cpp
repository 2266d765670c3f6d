// probe.title: cudaThreadSynchronize is removed
// probe.link: https://github.com/HPGeoC/awp-odc-os/issues/31
// probe.tags: headers removed
// probe.workaround: Call cudaDeviceSynchronize instead.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Wait for the device by the runtime's oldest name for it.
#include <cuda_runtime_api.h>
bool finished() { return cudaThreadSynchronize() == cudaSuccess; }
