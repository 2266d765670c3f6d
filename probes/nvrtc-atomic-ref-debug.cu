// probe.title: NVRTC fails on cuda::atomic_ref in a debug build
// probe.link: https://github.com/NVIDIA/cccl/issues/2440
// probe.tags: nvrtc cccl
// probe.compiler: nvrtc
// probe.flags: -arch=sm_80 -std=c++17 -G
// Draw a ticket through an atomic reference, with device debug information.
#include <cuda/atomic>
__global__ void draw(unsigned* next, unsigned* tickets) {
  tickets[threadIdx.x] = cuda::atomic_ref<unsigned>(*next).fetch_add(1);
}
