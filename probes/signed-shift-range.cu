// probe.title: Arithmetic shift is given the wrong value range
// probe.link: https://github.com/SemiAnalysisAI/FuzzX/tree/231179d4221afbb03234ba8b846da3c61eed75b9/ptx/known-miscompiles/m010-shr-s32-range-fold
// probe.tags: gpu
#include <cubisect.h>

// An arithmetic shift of a negative value stays large when read as unsigned.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  unsigned r;
  asm("{ .reg .b32 v; .reg .pred p;\n"
      "  or.b32 v, %1, 0xb0000f00;  shr.s32 v, v, 3;\n"
      "  setp.ge.u32 p, 0xd0000000, v;  selp.b32 %0, 11, 22, p; }"
      : "=r"(r) : "r"(t));
  CUBISECT_CHECK_EQ(out, r, 22);
}
