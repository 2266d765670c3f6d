// probe.title: Say here what goes wrong
// probe.link:
// probe.flags: -std=c++17
#include <cubisect.h>

__global__ void answer(int *out) { *out = 42; }

// Passes when it exits 0 and prints no CUDA error.
int main() {
  int *out, got = 0;
  CUBISECT_CUDA(cudaMalloc(&out, sizeof got));
  answer<<<1, 1>>>(out);
  CUBISECT_CUDA(cudaGetLastError());
  CUBISECT_CUDA(cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost));
  CUBISECT_REQUIRE(got == 42);
}
