// probe.title: A Thrust header needs a device intrinsic when nvcc compiles it as plain C++
// probe.link: https://github.com/NVIDIA/cccl/issues/5747
// probe.tags: cccl
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP
// Include Thrust's alignment helpers in a source that has no device pass.
#include <thrust/detail/config.h>
#include <thrust/detail/alignment.h>
int host_side_only() { return 0; }
