// probe.title: A 32-byte vector type is deprecated, which -Werror rejects
// probe.link: https://github.com/kokkos/kokkos-kernels/issues/2757
// probe.tags: headers
// probe.workaround: Use double4_16a instead.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c -Werror all-warnings
// Read one lane of a double4, with warnings as errors.
__global__ void first_lane(double* out, const double4* in) { *out = in->x; }
