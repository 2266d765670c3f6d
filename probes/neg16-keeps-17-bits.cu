// probe.title: Negating a short keeps 17 bits
// probe.link: https://github.com/llvm/llvm-project/issues/160482
// probe.tags: gpu
// probe.flags: --std=c++20
#include <cubisect.h>

// Negate a short and widen it again; -(-32768) wraps back to -32768 (defined in C++20).
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  short v = cubisect::hide((short)(in[t] + 0x8000u));
  short flipped = (short)-v;
  CUBISECT_CHECK_EQ(out, (int)flipped, t == 0 ? 0xffff8000u : 0x8000u - t);
}
