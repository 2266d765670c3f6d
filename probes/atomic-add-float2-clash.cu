// probe.title: A new atomicAdd for float2 clashes with a project's own
// probe.link: https://github.com/kaldi-asr/kaldi/pull/4838
// probe.tags: headers
// probe.workaround: Rename the project's own function.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Define a two-lane atomicAdd that returns nothing.
__device__ void atomicAdd(float2* sum, float2 term) {
  atomicAdd(&sum->x, term.x);
  atomicAdd(&sum->y, term.y);
}
