// probe.title: A kernel template declared here and defined elsewhere is refused
// probe.link: https://github.com/meta-pytorch/torchcomms/pull/4082
// probe.tags: front-end link
// probe.workaround: Compile with -rdc=true.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c -Werror all-warnings
// Launch a kernel template whose definition would be in another file, with warnings as errors.
template <class T> __global__ void fill(T* p);
void launch(float* p) { fill<<<1, 1>>>(p); }
