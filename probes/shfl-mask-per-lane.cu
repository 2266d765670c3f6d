// probe.title: Shuffle with a per-lane mask that leaves the calling lane out
// probe.link: https://github.com/arrayfire/arrayfire/pull/3576
// probe.tags: gpu
// probe.symptom: error 715|illegal instruction
// Undefined by the programming guide: lanes 16-31 call with a mask that omits them.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned lane = threadIdx.x;
  const unsigned mask = lane < in[16] ? 0xffffu : 0xfffu;
  const unsigned next = __shfl_down_sync(mask, in[lane], 1);
  out[8 + lane] = next;
  if (lane == 0 && next != 1) { out[0] = 1; out[1] = next; out[2] = 1; }
}
