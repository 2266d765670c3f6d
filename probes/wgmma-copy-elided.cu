// probe.title: Register copy between wgmma groups is dropped
// probe.link: https://github.com/triton-lang/triton/issues/9433
// probe.tags: gpu sm_90
// probe.flags: -arch=sm_90a
// probe.launch: block=128
#include <cubisect.h>

// Double-buffered wgmma loop. a* and b* are rewritten only after the group that reads them has been waited for;
// the loads go to separate registers (na*, nb*). B is all ones and tile k of A is all k+1, so layout does not matter.
extern "C" __global__ void probe(unsigned *out, const unsigned *in) {
  const unsigned t = threadIdx.x;
  __shared__ __align__(128) unsigned ones[2048];
  __shared__ __align__(128) unsigned tiles[32 * 128];
  for (unsigned i = t; i < 2048; i += 128) ones[i] = 0x01010101u;
  for (unsigned k = 0; k < 32; ++k) tiles[k * 128 + t] = in[k + 1] * 0x01010101u;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  unsigned long long desc = ((__cvta_generic_to_shared(ones) & 0x3ffffull) >> 4) | 8ull << 16 | 16ull << 32;
  unsigned row = (unsigned)__cvta_generic_to_shared(tiles) + (t % 32) * 16, total;
#define MMA(x) "wgmma.mma_async.sync.aligned.m64n128k32.s32.u8.u8 " \
  "{c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, c23, c24, c25, c26, c27, c28, c29, c30, c31, c32, c33, c34, c35, c36, c37, c38, c39, c40, c41, c42, c43, c44, c45, c46, c47, c48, c49, c50, c51, c52, c53, c54, c55, c56, c57, c58, c59, c60, c61, c62, c63}, " \
  "{" #x "0, " #x "1, " #x "2, " #x "3}, %2, yes;\n"
  asm volatile(
    "{ .reg .b32 c<64>, a<4>, b<4>, na<4>, nb<4>, at, left; .reg .pred yes, more;\n"
    "setp.ne.u32 yes, 1, 0;  mov.b32 at, %1;  mov.b32 left, %3;\n"
    "mov.b32 c0, 0; mov.b32 c1, 0; mov.b32 c2, 0; mov.b32 c3, 0; mov.b32 c4, 0; mov.b32 c5, 0; mov.b32 c6, 0; mov.b32 c7, 0;\n"
    "mov.b32 c8, 0; mov.b32 c9, 0; mov.b32 c10, 0; mov.b32 c11, 0; mov.b32 c12, 0; mov.b32 c13, 0; mov.b32 c14, 0; mov.b32 c15, 0;\n"
    "mov.b32 c16, 0; mov.b32 c17, 0; mov.b32 c18, 0; mov.b32 c19, 0; mov.b32 c20, 0; mov.b32 c21, 0; mov.b32 c22, 0; mov.b32 c23, 0;\n"
    "mov.b32 c24, 0; mov.b32 c25, 0; mov.b32 c26, 0; mov.b32 c27, 0; mov.b32 c28, 0; mov.b32 c29, 0; mov.b32 c30, 0; mov.b32 c31, 0;\n"
    "mov.b32 c32, 0; mov.b32 c33, 0; mov.b32 c34, 0; mov.b32 c35, 0; mov.b32 c36, 0; mov.b32 c37, 0; mov.b32 c38, 0; mov.b32 c39, 0;\n"
    "mov.b32 c40, 0; mov.b32 c41, 0; mov.b32 c42, 0; mov.b32 c43, 0; mov.b32 c44, 0; mov.b32 c45, 0; mov.b32 c46, 0; mov.b32 c47, 0;\n"
    "mov.b32 c48, 0; mov.b32 c49, 0; mov.b32 c50, 0; mov.b32 c51, 0; mov.b32 c52, 0; mov.b32 c53, 0; mov.b32 c54, 0; mov.b32 c55, 0;\n"
    "mov.b32 c56, 0; mov.b32 c57, 0; mov.b32 c58, 0; mov.b32 c59, 0; mov.b32 c60, 0; mov.b32 c61, 0; mov.b32 c62, 0; mov.b32 c63, 0;\n"
    "STEP:\n"
    ".pragma \"nounroll\";\n"
    "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {na0, na1, na2, na3}, [at];\n"
    "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {nb0, nb1, nb2, nb3}, [at+512];\n"
    "mov.b32 a0, na0; mov.b32 a1, na1; mov.b32 a2, na2; mov.b32 a3, na3;\n"
    "wgmma.fence.sync.aligned;\n"
    MMA(a)
    MMA(a)
    MMA(a)
    MMA(a)
    "wgmma.commit_group.sync.aligned;\n"
    "wgmma.wait_group.sync.aligned 1;\n"
    "mov.b32 b0, nb0; mov.b32 b1, nb1; mov.b32 b2, nb2; mov.b32 b3, nb3;\n"
    "wgmma.fence.sync.aligned;\n"
    MMA(b)
    MMA(b)
    MMA(b)
    MMA(b)
    "wgmma.commit_group.sync.aligned;\n"
    "wgmma.wait_group.sync.aligned 1;\n"
    "add.u32 at, at, 1024;  sub.u32 left, left, 1;\n"
    "setp.ne.u32 more, left, 0;  @more bra.uni STEP;\n"
    "wgmma.wait_group.sync.aligned 0;\n"
    "mov.b32 %0, c0;\n"
    "add.u32 %0, %0, c1; add.u32 %0, %0, c2; add.u32 %0, %0, c3; add.u32 %0, %0, c4; add.u32 %0, %0, c5; add.u32 %0, %0, c6; add.u32 %0, %0, c7;\n"
    "add.u32 %0, %0, c8; add.u32 %0, %0, c9; add.u32 %0, %0, c10; add.u32 %0, %0, c11; add.u32 %0, %0, c12; add.u32 %0, %0, c13; add.u32 %0, %0, c14; add.u32 %0, %0, c15;\n"
    "add.u32 %0, %0, c16; add.u32 %0, %0, c17; add.u32 %0, %0, c18; add.u32 %0, %0, c19; add.u32 %0, %0, c20; add.u32 %0, %0, c21; add.u32 %0, %0, c22; add.u32 %0, %0, c23;\n"
    "add.u32 %0, %0, c24; add.u32 %0, %0, c25; add.u32 %0, %0, c26; add.u32 %0, %0, c27; add.u32 %0, %0, c28; add.u32 %0, %0, c29; add.u32 %0, %0, c30; add.u32 %0, %0, c31;\n"
    "add.u32 %0, %0, c32; add.u32 %0, %0, c33; add.u32 %0, %0, c34; add.u32 %0, %0, c35; add.u32 %0, %0, c36; add.u32 %0, %0, c37; add.u32 %0, %0, c38; add.u32 %0, %0, c39;\n"
    "add.u32 %0, %0, c40; add.u32 %0, %0, c41; add.u32 %0, %0, c42; add.u32 %0, %0, c43; add.u32 %0, %0, c44; add.u32 %0, %0, c45; add.u32 %0, %0, c46; add.u32 %0, %0, c47;\n"
    "add.u32 %0, %0, c48; add.u32 %0, %0, c49; add.u32 %0, %0, c50; add.u32 %0, %0, c51; add.u32 %0, %0, c52; add.u32 %0, %0, c53; add.u32 %0, %0, c54; add.u32 %0, %0, c55;\n"
    "add.u32 %0, %0, c56; add.u32 %0, %0, c57; add.u32 %0, %0, c58; add.u32 %0, %0, c59; add.u32 %0, %0, c60; add.u32 %0, %0, c61; add.u32 %0, %0, c62; add.u32 %0, %0, c63;\n"
    "}\n"
    : "=r"(total) : "r"(row), "l"(desc), "r"(in[16]) : "memory");
  // 64 accumulators, 4 multiplies per tile, 32 terms each, tiles hold 1..32.
  CUBISECT_CHECK_EQ(out, total, 64u * 4u * 32u * 528u);
}
