// probe.title: thrust::unary_function is removed
// probe.link: https://github.com/QuEST-Kit/QuEST/issues/693
// probe.tags: cccl removed
// probe.workaround: Drop the base class.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Derive a function object from Thrust's old base class.
#include <thrust/functional.h>
struct Halve : thrust::unary_function<float, float> {
  float operator()(float x) const { return x / 2; }
};
