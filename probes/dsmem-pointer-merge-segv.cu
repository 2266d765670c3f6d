// probe.title: Compiler crashes on a pointer to own or peer shared memory
// probe.link: https://github.com/sgl-project/sglang/pull/32910
// probe.tags: nvrtc quick
// probe.compiler: nvrtc
// probe.flags: -arch=sm_90 -std=c++17
// One pointer is either a peer block's shared memory or this block's own, and is read afterwards.
struct Job { int* dst; int n; };
__global__ void __cluster_dims__(2, 1, 1) gather(int* out, const int* in, int n) {
  __shared__ int stage[256];
  Job job{stage, n};
  if (n > 128) {
    job.dst = static_cast<int*>(__cluster_map_shared_rank(stage, 0));
    job.dst[threadIdx.x] = in[threadIdx.x];
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  } else {
    job.dst[threadIdx.x] = threadIdx.x;
    __syncthreads();
  }
  out[threadIdx.x] = job.dst[threadIdx.x ^ 1];
}
