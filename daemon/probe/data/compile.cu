// probe.title: Say here what goes wrong
// probe.link:
// probe.flags: -std=c++17

// Passes when it compiles. It needs no GPU.
__global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }
