// probe.title: The bundled C++ libraries refuse C++14
// probe.link: https://github.com/ornladios/ADIOS2/issues/4620
// probe.tags: cccl removed
// probe.workaround: Compile with -std=c++17 or later.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++14 -c
// Use one libcu++ trait in a C++14 build.
#include <cuda/std/type_traits>
static_assert(cuda::std::is_integral<int>::value, "");
