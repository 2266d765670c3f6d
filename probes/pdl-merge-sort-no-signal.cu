// probe.title: Merge sort with a comparator that never signals early
// probe.link: https://github.com/NVIDIA/cccl/issues/5297
// probe.tags: gpu
// probe.flags: -O2 -std=c++17
// probe.requires: sm>=90
// The well-defined twin of pdl-merge-sort: the comparator dawdles, but lets no kernel start early.
#include <cub/device/device_merge_sort.cuh>

#include <algorithm>
#include <cstdio>
#include <vector>

struct SlowLess {
  __device__ bool operator()(unsigned a, unsigned b) const {
    __nanosleep(200);
    return a < b;
  }
};

int main() {
  const int count = 65536;
  const size_t bytes = count * sizeof(unsigned);
  std::vector<unsigned> keys(count), got(count);
  unsigned state = 1;
  for (unsigned &key : keys) key = state = state * 1664525u + 1013904223u;

  cudaStream_t stream;
  unsigned *device_keys;
  void *scratch = nullptr;
  size_t scratch_bytes = 0;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&device_keys, bytes);
  cub::DeviceMergeSort::SortKeys(scratch, scratch_bytes, device_keys, count, SlowLess{}, stream);
  cudaMalloc(&scratch, scratch_bytes);
  cudaMemcpyAsync(device_keys, keys.data(), bytes, cudaMemcpyHostToDevice, stream);
  cudaMemsetAsync(scratch, 0, scratch_bytes, stream);
  cub::DeviceMergeSort::SortKeys(scratch, scratch_bytes, device_keys, count, SlowLess{}, stream);
  cudaMemcpyAsync(got.data(), device_keys, bytes, cudaMemcpyDeviceToHost, stream);
  if (cudaError_t error = cudaStreamSynchronize(stream)) {
    std::printf("%s\n", cudaGetErrorName(error));
    return 1;
  }
  std::sort(keys.begin(), keys.end());
  if (got != keys) std::printf("not sorted\n");
  return got != keys;
}
