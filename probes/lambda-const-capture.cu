// probe.title: Device lambda captures a const parameter of a member template
// probe.link: https://github.com/AMReX-Codes/amrex/issues/2607
// probe.tags: gpu
// probe.flags: -std=c++17 --extended-lambda
// probe.symptom: invalid device function|InvalidDeviceFunction
// The failure on 11.6 is reported, not measured: this is written from the report's description.
// The host and device sides must agree on the closure's type, or the launch finds no kernel.
#include <cubisect.h>

template <class Body> __global__ void for_each(int count, Body body) {
  if (threadIdx.x < count) body(threadIdx.x);
}

struct Twice {
  __device__ int operator()(int x) const { return 2 * x; }
};

template <class Rule> struct Filler {
  Rule rule;
  template <class Extra> void fill(int *cells, const int count, const int offset, Extra &&extra);
};

template <class Rule>
template <class Extra>
void Filler<Rule>::fill(int *cells, const int count, const int offset, Extra &&extra) {
  const Rule own_rule = rule;
  for_each<<<1, 32>>>(count, [=] __device__(int i) { cells[i] = own_rule(i) + extra(i) + offset; });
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
