// probe.title: Kernels are no longer exported from the file that they are linked into
// probe.link: https://github.com/cms-sw/cmssw/pull/49230
// probe.tags: link
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -Xcompiler -rdynamic
// Look a kernel up in the dynamic symbol table, as the user of a shared library must.
#include <dlfcn.h>
#include <cstdio>
extern "C" __global__ void exported(int* p) { *p = 1; }
int main() {
  if (dlsym(RTLD_DEFAULT, "exported")) return 0;
  std::puts("the kernel's symbol is hidden");
  return 1;
}
