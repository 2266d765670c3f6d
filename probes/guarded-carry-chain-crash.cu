// probe.title: ptxas crashes on a carry chain under a predicate
// probe.link: https://github.com/SemiAnalysisAI/FuzzX/tree/231179d4221afbb03234ba8b846da3c61eed75b9/ptx/known-miscompiles/m086-predicated-addc-carry-crash
// probe.tags: ptxas
// probe.workaround: Compile with -Xptxas -O0.
// probe.compiler: nvcc
// probe.flags: -arch=sm_90 -std=c++17 -cubin
// Add with carry, both halves under one predicate that compares a masked value with a constant.
__global__ void carry(unsigned* out, unsigned a, unsigned b) {
  asm("{ .reg .pred p; .reg .b32 low, top;\n"
      "  shl.b32 top, %1, 20;  and.b32 %0, %0, 13;  setp.ne.u32 p, %0, 6;\n"
      "  @!p add.cc.u32 low, %0, 8;\n"
      "  @!p addc.u32 %0, %0, top; }" : "+r"(a) : "r"(b));
  *out = a;
}
