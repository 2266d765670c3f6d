// probe.title: The same fill through a named functor, with nothing captured
// probe.link: https://github.com/AMReX-Codes/amrex/issues/2607
// probe.tags: gpu
// probe.flags: -std=c++17
// probe.symptom: invalid device function|InvalidDeviceFunction
// The well-defined twin of lambda-const-capture: the compiler has no closure type to invent.
#include <cubisect.h>

template <class Body> __global__ void for_each(int count, Body body) {
  if (threadIdx.x < count) body(threadIdx.x);
}

struct Twice {
  __device__ int operator()(int x) const { return 2 * x; }
};

template <class Rule, class Extra> struct FillCell {
  int *cells, offset;
  Rule rule;
  Extra extra;
  __device__ void operator()(int i) const { cells[i] = rule(i) + extra(i) + offset; }
};

template <class Rule> struct Filler {
  Rule rule;
  template <class Extra> void fill(int *cells, const int count, const int offset, Extra extra);
};

template <class Rule>
template <class Extra>
void Filler<Rule>::fill(int *cells, const int count, const int offset, Extra extra) {
  for_each<<<1, 32>>>(count, FillCell<Rule, Extra>{cells, offset, rule, extra});
}

int main() {
  const int count = 8;
  int *cells, got[count];
  CUBISECT_CUDA(cudaMalloc(&cells, sizeof got));
  Filler<Twice>{}.fill(cells, count, 100, Twice{});
  CUBISECT_CUDA(cudaGetLastError());
  CUBISECT_CUDA(cudaMemcpy(got, cells, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < count; i++) CUBISECT_REQUIRE(got[i] == 4 * i + 100);
}
