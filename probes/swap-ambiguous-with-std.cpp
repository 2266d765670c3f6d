// probe.title: cuda::std::swap is ambiguous for a type from std
// probe.link: https://github.com/NVIDIA/cccl/issues/2984
// probe.tags: cccl
// probe.workaround: Qualify the call as cuda::std::swap.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Swap two standard objects by an unqualified call, with libcu++'s swap as the fallback.
#include <cuda/std/utility>
#include <utility>
void trade(std::true_type& a, std::true_type& b) {
  using cuda::std::swap;
  swap(a, b);
}
