// probe.title: ptxas crashes on a high multiply of a wide product's low half
// probe.link: https://github.com/SemiAnalysisAI/FuzzX/tree/231179d4221afbb03234ba8b846da3c61eed75b9/ptx/known-miscompiles/m023-mul-wide-hi-ice
// probe.tags: ptxas
// probe.workaround: Compile with -Xptxas -O0.
// probe.compiler: nvcc
// probe.flags: -arch=sm_90 -std=c++17 -cubin
// Negate a parameter by a widening multiply, and feed the low half to a signed high multiply that is then compared.
__global__ void pick(unsigned* out, int n) {
  int low;
  asm("{ .reg .b64 wide; .reg .b32 high;  mul.wide.s32 wide, %1, -1;  mov.b64 {%0, high}, wide; }" : "=r"(low) : "r"(n));
  *out = (unsigned)__mulhi(n, low) >= threadIdx.x ? 7 : 9;
}
