// probe.title: Saturating subtraction of -1 wraps around
// probe.link: https://github.com/SemiAnalysisAI/FuzzX/tree/231179d4221afbb03234ba8b846da3c61eed75b9/ptx/known-miscompiles/m051-sat-sub-add-fold
// probe.tags: gpu
#include <cubisect.h>

// INT_MAX - 0 is INT_MAX; subtracting -1 with saturation must leave it there.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  int r;
  asm volatile("sub.sat.s32 %0, %1, -1;" : "=r"(r) : "r"(0x7fffffffu - in[0]));
  CUBISECT_CHECK_EQ(out, r, 0x7fffffffu);
}
