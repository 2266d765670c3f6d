// probe.title: Packed 16-bit add drops its constant
// probe.link: https://github.com/triton-lang/triton/issues/11581
// probe.tags: gpu
// probe.requires: sm>=90
#include <cubisect.h>

// Two packed 16-bit adds share one constant; only some halves are used afterwards.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  unsigned x = cubisect::hide(in[t + 10] * 0x10001u), y = cubisect::hide(in[t + 50] * 0x10001u), both, low;
  asm("{ .reg .b32 k, p, q; .reg .b16 p0, p1, q0, q1;\n"
      "  mov.b32 k, 0x00030003;\n"
      "  add.s16x2 p, %2, k;    add.s16x2 q, %3, k;\n"
      "  mov.b32 {p0, p1}, p;   mov.b32 {q0, q1}, q;\n"
      "  add.s16 p0, p0, p1;\n"
      "  cvt.u32.u16 %0, p0;    cvt.u32.u16 %1, q0; }"
      : "=r"(both), "=r"(low) : "r"(x), "r"(y));
  CUBISECT_CHECK_EQ(out, both, 2 * t + 26);
  CUBISECT_CHECK_EQ(out, low, t + 53);
}
