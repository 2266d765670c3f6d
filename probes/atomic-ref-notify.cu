// probe.title: cuda::atomic_ref cannot notify a waiter
// probe.link: https://github.com/NVIDIA/libcudacxx/issues/370
// probe.tags: cccl
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c
// Wake one thread that waits on a word.
#include <cuda/atomic>
__global__ void wake(int* word) { cuda::atomic_ref<int, cuda::thread_scope_device>(*word).notify_one(); }
