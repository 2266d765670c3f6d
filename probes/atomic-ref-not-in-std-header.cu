// probe.title: cuda::atomic_ref no longer comes with cuda/std/atomic
// probe.link: https://github.com/bytedance/flux/issues/138
// probe.tags: cccl
// probe.workaround: Include <cuda/atomic>.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Name the scoped atomic reference having included only the standard-style header.
#include <cuda/std/atomic>
using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;
