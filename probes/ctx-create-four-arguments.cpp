// probe.title: cuCtxCreate takes a fourth argument
// probe.link: https://github.com/wilicc/gpu-burn/issues/134
// probe.tags: headers removed
// probe.workaround: Pass a null pointer as the new second argument.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Create a driver context from flags and a device alone.
#include <cuda.h>
bool open_context(CUcontext* context, CUdevice device) { return cuCtxCreate(context, 0, device) == CUDA_SUCCESS; }
