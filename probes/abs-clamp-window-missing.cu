// probe.title: Clamp of an absolute value loses its upper bound
// probe.link: https://github.com/jax-ml/jax/pull/24438
// probe.tags: gpu
#include <cubisect.h>

// Clamp |m| into a table; inline PTX keeps NVVM from deleting the lower clamp.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  int m = cubisect::hide((int)in[t] - 16), i;
  asm("{ .reg .s32 a;  abs.s32 a, %1;  max.s32 a, a, 0;  min.s32 %0, a, 12; }" : "=r"(i) : "r"(m));
  unsigned dist = t < 16 ? 16 - t : t - 16;
  CUBISECT_CHECK_EQ(out, in[i], dist < 12 ? dist : 12);
}
