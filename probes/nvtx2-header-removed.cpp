// probe.title: The header of NVTX 2 is removed
// probe.link: https://github.com/llnl/Caliper/issues/668
// probe.tags: library headers removed
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Mark a moment through the header that is outside the nvtx3 folder.
#include <nvToolsExt.h>
void mark() { nvtxMarkA("step"); }
