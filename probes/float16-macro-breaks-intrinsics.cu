// probe.title: libcu++ defines _Float16 as a macro, which breaks the x86 intrinsics of g++ 12
// probe.link: https://github.com/fwyzard/nvidia_bug_4139266
// probe.tags: cccl host-compiler
// probe.workaround: Put #undef _Float16 after the libcu++ header.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Declare a vector of the host compiler's own half type after a libcu++ header, as immintrin.h does from g++ 12.
#include <cuda/std/type_traits>
#ifdef __FLT16_MAX__
typedef _Float16 EightHalves __attribute__((vector_size(16)));
#endif
