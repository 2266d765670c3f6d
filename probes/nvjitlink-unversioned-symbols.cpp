// probe.title: nvJitLink does not export its functions under their plain names
// probe.link: https://github.com/NVlabs/cuda-oxide/pull/1103
// probe.tags: library link
// probe.compiler: nvcc
// probe.flags: -arch=sm_80 -std=c++17 -lnvJitLink
// Call the library through its header, then look the same function up by its documented name, as a binding does.
#include <dlfcn.h>
#include <nvJitLink.h>
#include <cstdio>
int main() {
  nvJitLinkDestroy(nullptr);
  if (dlsym(RTLD_DEFAULT, "nvJitLinkDestroy")) return 0;
  std::puts("only the versioned name is exported");
  return 1;
}
