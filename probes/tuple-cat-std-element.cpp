// probe.title: cuda::std::tuple_cat is ambiguous when an element comes from std
// probe.link: https://github.com/NVIDIA/cccl/issues/142
// probe.tags: cccl
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Join two tuples, one of which holds a type from the host's standard library.
#include <cuda/std/tuple>
#include <tuple>
auto join(cuda::std::tuple<std::true_type> a, cuda::std::tuple<char> b) { return cuda::std::tuple_cat(a, b); }
