// probe.title: Sum of 27 values in a 32-lane warp, idle lanes kept out
// probe.link: https://github.com/NVIDIA/warp/issues/943
// probe.tags: gpu
// probe.variant: release
// probe.variant: debug -G
// The well-defined twin of reduce-27-lanes.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned lane = threadIdx.x;
  const bool has_data = lane < in[27];
  const unsigned mask = __ballot_sync(~0u, has_data);
  unsigned sum = has_data ? in[lane] : 0;
  if (has_data) for (int step = 16; step; step /= 2) {
    const unsigned other = __shfl_down_sync(mask, sum, step);
    if (lane + step < 32 && (mask >> (lane + step) & 1)) sum += other;
  }
  out[8 + lane] = sum;
  if (lane == 0 && sum != 351) { out[0] = 1; out[1] = sum; out[2] = 351; }
}
