// probe.title: Three of cuFFT's error codes are removed
// probe.link: https://github.com/AmusementClub/vs-dfttest2/issues/10
// probe.tags: library headers removed
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// probe.requires: toolkit>=12.9
// Compare a cuFFT status with one of the codes that error tables list.
#include <cufft.h>
bool bad_plan_database(cufftResult status) { return status == CUFFT_PARSE_ERROR; }
