// Loads a module and launches its kernel `probe`, which reports a wrong result in out[0..2].
// Usage: launch MODULE [GRID_X Y Z BLOCK_X Y Z SHARED_BYTES]
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *driver;
#define CALL(name, ...) ((int (*)())dlsym(driver, name))(__VA_ARGS__)
#define CU(name, ...) check(CALL("cu" name, __VA_ARGS__))

static void check(int code) {
  const char *text = "";
  if (code) {
    CALL("cuGetErrorString", code, &text);
    printf("CUDA error %d: %s\n", code, text);
    exit(1);
  }
}

int main(int argc, char **argv) {
  static unsigned out[4096], in[4096];
  void *context, *module, *kernel, *on_gpu[2], *params[] = {on_gpu, on_gpu + 1};
  if (!(driver = dlopen("libcuda.so.1", RTLD_NOW)))
    return puts(dlerror()), 2;
  CU("Init", 0);
  CU("CtxCreate_v2", &context, 0, 0);
  CU("ModuleLoad", &module, argv[1]);
  if (argc < 9)
    return 0;
  int n[7];
  for (int i = 0; i < 4096; i++)
    in[i] = i, n[i % 7] = atoi(argv[2 + i % 7]);
  CU("ModuleGetFunction", &kernel, module, "probe");
  for (int i = 0; i < 2; i++) {
    CU("MemAlloc_v2", on_gpu + i, sizeof in);
    CU("MemcpyHtoD_v2", on_gpu[i], i ? in : out, sizeof in);
  }
  CU("FuncSetAttribute", kernel, 8 /* most dynamic shared memory */, n[6]);
  CU("LaunchKernel", kernel, n[0], n[1], n[2], n[3], n[4], n[5], n[6], NULL, params, NULL);
  CU("MemcpyDtoH_v2", out, on_gpu[0], sizeof out);
  if (out[0])
    printf("wrong result: got %u, wanted %u\n", out[1], out[2]);
  return out[0] != 0;
}
