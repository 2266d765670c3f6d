// probe.title: Three-way max drops a negation
// probe.link: https://github.com/pytorch/pytorch/issues/190973
// probe.tags: gpu
#include <cubisect.h>

// Larger of |d| and a floor, with |d| spelled max(d, -d).
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  int d = cubisect::hide((int)in[t] - 40);  // -40 .. -9
  int far = max(max(d, -d), (int)in[3]);
  CUBISECT_CHECK_EQ(out, far, 40 - t);
}
