// A stand-in for libcuda, to test supervision and failure handling. It runs no GPU code: a kernel
// "does" what a marker symbol in its image says. Files beside the library steer it:
//   init, context   the code that cuInit or cuCtxCreate gives
//   wrong           if not 0, every kernel gives a wrong result
//   name            the GPU's name
// Each new context adds a line to the file `contexts`.
#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *image;
static size_t image_size;
static int sticky, launches;

static FILE *open_beside(const char *name, const char *mode) {
  Dl_info self;
  char path[PATH_MAX];
  dladdr((void *)&sticky, &self);
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(self.dli_fname, '/') - self.dli_fname),
           self.dli_fname, name);
  return fopen(path, mode);
}

static void read_setting(const char *name, char *text, int size) {
  FILE *file = open_beside(name, "r");
  if (file && !fgets(text, size, file))
    *text = '\0';
  if (file)
    fclose(file);
}

static int code_from(const char *name) {
  char text[16] = "0";
  read_setting(name, text, sizeof text);
  return (int)strtol(text, NULL, 10);
}

static int marked(const char *marker) {
  return memmem(image, image_size, marker, strlen(marker)) != NULL;
}

int cuInit(void) { return code_from("init"); }

int cuDeviceGet(int *device) { return *device = 0; }

int cuDeviceGetName(char *name, int size) {
  snprintf(name, (size_t)size, "Fake GPU");
  read_setting("name", name, size);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute) {
  *value = attribute == 75 ? 9 : 0;
  return 0;
}

int cuCtxCreate_v2(void) {
  FILE *log = open_beside("contexts", "a");
  fprintf(log, "%d\n", getpid());
  fclose(log);
  return code_from("context");
}

int cuMemAlloc_v2(void **pointer, size_t size) {
  *pointer = malloc(size);
  return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) {
  memcpy(to, from, size);
  return sticky;
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) {
  return cuMemcpyHtoD_v2(to, from, size);
}

int cuModuleLoadData(void **module, const char *data) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)data;
  *module = (void *)(image = data);
  image_size = strncmp(data, ELFMAG, SELFMAG) != 0 ? strlen(data) : header->e_shoff;
  if (marked("sm_100"))
    return 209;
  return marked("fake_new_ptx") ? 222 : sticky;
}

int cuModuleLoad(void **module, const char *path) {
  static char data[1 << 20];
  FILE *file = fopen(path, "r");
  const size_t length = fread(data, 1, sizeof data - 1, file);
  fclose(file);
  return length ? cuModuleLoadData(module, data) : 1;
}

int cuModuleUnload(void) { return sticky; }

int cuModuleGetFunction(void) { return marked("probe") ? 0 : 500; }

int cuFuncSetAttribute(void) { return 0; }

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): the signature is CUDA's
int cuLaunchKernel(void *function __attribute__((unused)), unsigned grid_x, unsigned grid_y,
                   unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                   unsigned shared, void *stream __attribute__((unused)), unsigned ***params) {
  unsigned *out = *params[0], *in = *params[1];
  if (block_x * block_y * block_z > 1024)
    return 1;
  if (code_from("wrong") || marked("fake_wrong") || (marked("fake_after_others") && launches) ||
      out[3] || in[9] != 9)
    memcpy(out, (unsigned[]){1, 5, 7}, 3 * sizeof *out);
  if (marked("fake_tell_launch"))
    memcpy(out, (unsigned[]){1, grid_x * grid_y * grid_z * block_x, shared}, 3 * sizeof *out);
  if (marked("fake_scribble"))
    out[3] = in[9] = 77;
  if (marked("fake_print"))
    puts("lane 3 disagrees");
  if (marked("fake_crash"))
    raise(SIGABRT);
  while (marked("fake_hang"))
    pause();
  sticky = marked("fake_fault") ? 715 : marked("fake_ecc") ? 214 : 0;
  launches++;
  return 0;
}

int cuCtxSynchronize(void) { return sticky; }

int cuEventCreate(const void **event) {
  *event = &sticky;
  return 0;
}

int cuEventRecord(void) { return 0; }

int cuEventElapsedTime(float *ms) {
  *ms = marked("fake_slow") ? 5 : 1;
  return 0;
}
