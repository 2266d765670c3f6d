// The baseline: what a process-per-test runner starts for each cell. It shares no code with
// cubisect. Usage: one-kernel CUBIN BLOCK; exits 0 if the kernel passes.
#include <dlfcn.h>
#include <stdlib.h>

enum { WORDS = 4096 };

#define CALL(name, parameters, ...) ((int(*) parameters)dlsym(driver, name))(__VA_ARGS__)

int main(int argc, char **argv) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (argc != 3 || !driver)
    return 2;
  static unsigned words[2 * WORDS];
  for (unsigned i = 0; i < WORDS; i++)
    words[WORDS + i] = i;
  void *context = NULL, *module = NULL, *function = NULL;
  size_t out = 0, in = 0;
  int code = CALL("cuInit", (unsigned), 0) ||
             CALL("cuCtxCreate_v2", (void **, unsigned, int), &context, 0, 0) ||
             CALL("cuMemAlloc_v2", (size_t *, size_t), &out, sizeof words) ||
             CALL("cuMemcpyHtoD_v2", (size_t, void *, size_t), out, words, sizeof words) ||
             CALL("cuModuleLoad", (void **, char *), &module, argv[1]) ||
             CALL("cuModuleGetFunction", (void **, void *, char *), &function, module, "probe");
  in = out + sizeof words / 2;
  void *params[] = {&out, &in};
  code =
      code ||
      CALL("cuLaunchKernel", (void *, int, int, int, int, int, int, int, void *, void **, void *),
           function, 1, 1, 1, (int)strtol(argv[2], NULL, 10), 1, 1, 0, NULL, params, NULL) ||
      CALL("cuMemcpyDtoH_v2", (void *, size_t, size_t), words, out, sizeof *words);
  return code || words[0];
}
