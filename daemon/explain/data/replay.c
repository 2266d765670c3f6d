// Usage: replay CUBIN RECORDING. Makes the recorded launch, and exits 1 if its result is wrong.
#include "replay/replay.h"

#include <dlfcn.h>
#include <stdio.h>

#define CALL(name, types) ((int(*) types)dlsym(driver, name))

int main(int argc, char **argv) {
  static char image[1 << 28];
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *module;
  FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  Recording *recording = file ? recording_read(argv[2]) : NULL;
  if (!driver || !recording)
    return puts(driver ? "cannot read the cubin or the recording" : dlerror()), 2;
  const size_t size = fread(image, 1, sizeof image - 1, file);
  int code = CALL("cuInit", (unsigned))(0);
  code = code ? code : CALL("cuCtxCreate_v2", (void **, unsigned, int))(&context, 0, 0);
  code = code ? code : CALL("cuModuleLoadData", (void **, const void *))(&module, image);
  if (code)
    return printf("cannot load the cubin: CUDA error %d\n", code), 2;
  const ReplayResult result = replay_run(recording, module, image, size);
  if (result.code)
    printf("CUDA error %d\n", result.code);
  else if (result.is_wrong)
    printf("wrong result: got %u (0x%x), wanted %u (0x%x)\n", result.got, result.got, result.wanted,
           result.wanted);
  else
    puts("the result is right");
  return result.code || result.is_wrong;
}
