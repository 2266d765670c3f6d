// probe.title: New host operators for __half clash with a project's own
// probe.link: https://github.com/llnl/Elemental/pull/175
// probe.tags: headers
// probe.workaround: Define __CUDA_NO_HALF_OPERATORS__.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Define addition of halves for host code.
#include <cuda_fp16.h>
inline __half operator+(const __half& a, const __half& b) { return __float2half(__half2float(a) + __half2float(b)); }
