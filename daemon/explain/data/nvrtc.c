// Compiles a file with NVRTC. Usage: nvrtc LIBRARY SOURCE OUTPUT [FLAG...]
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define NVRTC(name, ...) ((int (*)())dlsym(library, "nvrtc" name))(__VA_ARGS__)

int main(int argc, char **argv) {
  static char source[1 << 24];
  void *library = dlopen(argv[1], RTLD_NOW), *program;
  FILE *file = fopen(argv[2], "r");
  if (!library || !file || !fread(source, 1, sizeof source - 1, file))
    return puts(library ? "cannot read the source" : dlerror()), 2;
  size_t size = 0;
  NVRTC("CreateProgram", &program, source, argv[2], 0, NULL, NULL);
  int failed = NVRTC("CompileProgram", program, argc - 4, argv + 4);
  NVRTC("GetProgramLogSize", program, &size);
  char *text = calloc(size + 1, 1);
  NVRTC("GetProgramLog", program, text);
  fputs(text, stderr);
  if (failed)
    return 1;
  int cubin = !NVRTC("GetCUBINSize", program, &size) && size;
  if (!cubin)
    NVRTC("GetPTXSize", program, &size);
  text = malloc(size);
  cubin ? NVRTC("GetCUBIN", program, text) : NVRTC("GetPTX", program, text);
  return fwrite(text, 1, size, fopen(argv[3], "w")) != size;
}
