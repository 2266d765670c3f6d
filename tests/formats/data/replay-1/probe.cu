// probe.title: One launch of d in proj
// probe.compiler: nvrtc
// probe.replay: launch.bin
// probe.flags: -Iinclude -I.
#include "marks.h"
__constant__ unsigned bias;
extern "C" __global__ void a(unsigned *out, unsigned **in) {
  out[threadIdx.x] = in[0][threadIdx.x] + bias + __CUDACC_VER_MAJOR__;
}
extern "C" __global__ void b(unsigned *out, unsigned **in) {
  out[threadIdx.x] = in[0][threadIdx.x] + bias + __CUDACC_VER_MAJOR__;
}
extern "C" __global__ void c(unsigned *out, unsigned **in) {
  out[threadIdx.x] = in[0][threadIdx.x] + bias + __CUDACC_VER_MAJOR__;
}
extern "C" __global__ void d(unsigned *out, unsigned **in) {
  out[threadIdx.x] = in[0][threadIdx.x] + bias + __CUDACC_VER_MAJOR__;
}
extern "C" __global__ void e(unsigned *out, unsigned **in) {
  out[threadIdx.x] = in[0][threadIdx.x] + bias + __CUDACC_VER_MAJOR__;
}
