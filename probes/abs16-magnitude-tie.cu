// probe.title: Equal magnitudes of -32768 compare as different
// probe.link: https://github.com/NVIDIA/cccl/issues/10958
// probe.tags: gpu
// probe.flags: --std=c++20
#include <cubisect.h>

// Three-way comparison of the magnitudes of two shorts that arrive in one word; thread 0 has -32768 twice.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  unsigned word = cubisect::hide(in[t] + 0x80008000u);
  short a = (short)word, b = (short)(word >> 16);
  unsigned short ma = a < 0 ? (unsigned short)(0u - (unsigned)a) : (unsigned short)a;
  unsigned short mb = b < 0 ? (unsigned short)(0u - (unsigned)b) : (unsigned short)b;
  int order = ma < mb ? 1 : mb < ma ? 2 : 3;
  CUBISECT_CHECK_EQ(out, order, t == 0 ? 3 : 1);
}
