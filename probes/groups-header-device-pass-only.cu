// probe.title: Including cooperative groups in the device pass alone breaks the host stub
// probe.link: https://github.com/NVlabs/CGBN/issues/31
// probe.tags: headers cccl
// probe.workaround: Include the header in the host pass too.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Only the device pass sees the header, and the kernel does not use it.
#ifdef __CUDA_ARCH__
#include <cooperative_groups.h>
#endif
__global__ void mark(int* p) { *p = 1; }
