// Checks for cubisect probes. Works under nvcc and NVRTC, and needs no other header.
#pragma once

namespace cubisect {

// Gives `value` back by way of volatile shared memory, so that the optimiser learns nothing about
// it. For numbers and pointers.
template <class T> __device__ __forceinline__ T hide(T value) {
  __shared__ T slots[1024];
  volatile T *slot = slots + threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  *slot = value;
  return *slot;
}

// The first thread that disagrees records its two values. Values wider than a word are compared in
// full, and shown by their low word.
template <class T> __device__ __forceinline__ void check(unsigned *out, T got, T wanted) {
  got = hide(got);
  if (got != wanted && atomicCAS(out, 0u, 1u) == 0u) {
    out[1] = (unsigned)got;
    out[2] = (unsigned)wanted;
  }
}

} // namespace cubisect

#define CUBISECT_CHECK_EQ(out, got, wanted)                                                        \
  cubisect::check(out, (true ? (got) : (wanted)), (false ? (got) : (wanted)))
#define CUBISECT_CHECK(out, condition) cubisect::check(out, (condition) ? 1u : 0u, 1u)

#ifndef __CUDACC_RTC__
#include <stdio.h>
#include <stdlib.h>

// For programs: ends with status 1 if a CUDA runtime call fails, or a condition does not hold.
#define CUBISECT_CUDA(call)                                                                        \
  do {                                                                                             \
    const cudaError_t cubisect_error = (call);                                                     \
    if (cubisect_error != cudaSuccess) {                                                           \
      printf("%s: %s\n", #call, cudaGetErrorName(cubisect_error));                                 \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)
#define CUBISECT_REQUIRE(condition)                                                                \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      printf("check failed: %s\n", #condition);                                                    \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)
#endif
