// probe.title: The result of cuda::proclaim_return_type cannot be copied
// probe.link: https://github.com/NVIDIA/libcudacxx/issues/502
// probe.tags: cccl
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Copy a wrapped function object that is not const, as Thrust's iterators do.
#include <cuda/functional>
struct Next { __host__ __device__ int operator()(int x) const { return x + 1; } };
int step(int x) {
  auto wrapped = cuda::proclaim_return_type<int>(Next());
  auto copy(wrapped);
  return copy(x);
}
