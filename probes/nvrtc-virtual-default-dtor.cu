// probe.title: NVRTC rejects a defaulted virtual destructor
// probe.link: https://github.com/NVIDIA/cccl/pull/5704
// probe.tags: nvrtc front-end quick
// probe.compiler: nvrtc
// probe.flags: -arch=sm_80
// A defaulted virtual destructor with no execution-space annotation, in a type that is only inspected.
struct Shape { virtual ~Shape() = default; int id; };
__global__ void measure(int* out) { *out = sizeof(Shape); }
