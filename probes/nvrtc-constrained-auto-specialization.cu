// probe.title: NVRTC rejects a partial specialization on a constrained auto parameter
// probe.link: https://github.com/NVIDIA/cccl/issues/8138
// probe.tags: nvrtc front-end quick
// probe.compiler: nvrtc
// probe.flags: -arch=sm_80 -std=c++20
// Specialize a class template for constants whose type meets a concept.
template <class T> concept Narrow = sizeof(T) < 4;
template <auto V> struct Cost { static constexpr int value = 2; };
template <Narrow auto V> struct Cost<V> { static constexpr int value = 1; };
__global__ void cost(int* out) { *out = Cost<'a'>::value; }
