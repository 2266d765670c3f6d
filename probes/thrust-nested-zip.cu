// probe.title: Nested zip iterator does not convert to its value type
// probe.link: https://github.com/NVIDIA/cccl/issues/1603
// probe.tags: cccl
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -cubin
// Convert one element of a zip of zips, nested on the right, to its value type.
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>
using Corner = thrust::tuple<float, float>;
using Rect = thrust::tuple<Corner, Corner>;
__global__ void width(short* tag, float* x0, float* y0, float* x1, float* y1, float* out) {
  auto zip = [](auto a, auto b) { return thrust::make_zip_iterator(thrust::make_tuple(a, b)); };
  auto boxes = zip(tag, zip(zip(x0, y0), zip(x1, y1)));
  thrust::tuple<short, Rect> box = boxes[threadIdx.x];
  Rect r = thrust::get<1>(box);
  *out = thrust::get<0>(thrust::get<1>(r)) - thrust::get<0>(thrust::get<0>(r));
}
