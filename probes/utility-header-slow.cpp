// probe.title: Including cuda/std/utility takes much longer to compile
// probe.link: https://github.com/NVIDIA/cccl/issues/5720
// probe.tags: cccl slowdown
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// probe.requires: toolkit>=12.4
// probe.slower: 200
// Include the header and use nothing from it.
#include <cuda/std/utility>
