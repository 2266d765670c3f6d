// probe.title: cudaDeviceProp loses its clock rates
// probe.link: https://github.com/facebookincubator/AITemplate/issues/1045
// probe.tags: headers removed
// probe.workaround: Ask cudaDeviceGetAttribute for cudaDevAttrClockRate instead.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Read the core clock from the device's properties.
#include <cuda_runtime_api.h>
int megahertz(const cudaDeviceProp& device) { return device.clockRate / 1000; }
