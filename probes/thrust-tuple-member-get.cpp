// probe.title: thrust::tuple loses its member get
// probe.link: https://github.com/NVIDIA/cccl/issues/1519
// probe.tags: cccl removed
// probe.workaround: Call the free function thrust::get.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Read an element through the tuple's own member function.
#include <thrust/tuple.h>
float weight(const thrust::tuple<int, float>& edge) { return edge.get<1>(); }
