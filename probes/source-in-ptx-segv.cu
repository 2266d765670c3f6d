// probe.title: Compiler crashes when it quotes source lines in PTX
// probe.link: https://github.com/AMReX-Codes/amrex/issues/3215
// probe.tags: front-end
// probe.workaround: Leave out --source-in-ptx.
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -c -lineinfo --source-in-ptx
// Call pow in a kernel, with line information and the source interleaved in the PTX.
__global__ void raise_to(double* p) { p[0] = pow(p[1], p[2]); }
