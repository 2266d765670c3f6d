// probe.title: memcpy_async takes too many registers on sm_120
// probe.link: https://github.com/NVIDIA/cccl/issues/6302
// probe.tags: cccl sm_120
// probe.compiler: nvcc
// probe.flags: -arch=sm_120 -std=c++17 -cubin -Xptxas -v
// probe.limit: registers<=16
// Library bulk copy from global memory into this block's own shared memory.
#include <cuda/barrier>
extern "C" __global__ void stage(const float4* src, float4* out) {
  __shared__ float4 tile[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> done;
  if (threadIdx.x == 0) init(&done, blockDim.x);
  __syncthreads();
  if (threadIdx.x == 0) cuda::memcpy_async(tile, src, cuda::aligned_size_t<16>(sizeof tile), done);
  done.arrive_and_wait();
  out[threadIdx.x] = tile[threadIdx.x & 63];
}
