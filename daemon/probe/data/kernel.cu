// probe.title: Say here what goes wrong
// probe.link:
// probe.flags:
#include <cubisect.h>

// Runs as one block of 32 threads. `out` is 4096 zeroed words, and in[i] is i.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  const unsigned x = cubisect::hide(in[t]); // the optimiser knows nothing of x
  CUBISECT_CHECK_EQ(out, x + x, 2 * t);
}
