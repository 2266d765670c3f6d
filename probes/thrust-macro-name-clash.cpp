// probe.title: Thrust does not compile when a macro named THRUST is defined
// probe.link: https://github.com/NVIDIA/cccl/issues/6558
// probe.tags: cccl
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c -DTHRUST=1
// Include Thrust's smallest header and open its namespace, in a build that selects a back end with that macro.
#include <thrust/detail/config.h>
THRUST_NAMESPACE_BEGIN
THRUST_NAMESPACE_END
