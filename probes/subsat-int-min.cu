// probe.title: Saturating subtraction of INT_MIN is wrong
// probe.link: https://github.com/NVIDIA/cccl/pull/11062
// probe.tags: gpu
#include <cubisect.h>

// Saturating subtraction of the constant INT_MIN from a non-negative value must give INT_MAX.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  int r;
  asm("sub.sat.s32 %0, %1, 0x80000000;" : "=r"(r) : "r"(in[t]));
  CUBISECT_CHECK_EQ(out, r, 0x7fffffffu);
}
