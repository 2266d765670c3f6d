// probe.title: A cuda::std::tuple cannot be unpacked by a structured binding
// probe.link: https://github.com/NVIDIA/libcudacxx/issues/316
// probe.tags: cccl
// probe.workaround: Unpack with cuda::std::tie.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Bind names to the two elements of a tuple in a kernel.
#include <cuda/std/tuple>
__global__ void area(int* out) {
  auto [width, height] = cuda::std::make_tuple(out[0], out[1]);
  *out = width * height;
}
