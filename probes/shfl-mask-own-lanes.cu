// probe.title: Shuffle with per-lane masks that each name their own callers
// probe.link: https://github.com/arrayfire/arrayfire/pull/3576
// probe.tags: gpu
// The well-defined twin of shfl-mask-per-lane: each half of the warp names itself.
#include <cubisect.h>

extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned lane = threadIdx.x;
  const unsigned mask = lane < in[16] ? 0xffffu : 0xffff0000u;
  const unsigned next = __shfl_down_sync(mask, in[lane], 1, 16);
  CUBISECT_CHECK_EQ(out, next, lane % 16 == 15 ? lane : lane + 1);
}
