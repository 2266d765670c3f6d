// A stand-in for libcuda, to test supervision and failure handling. It runs no GPU code: a kernel
// "does" what a marker symbol in its image says. Files beside the library steer it:
//   init, context   the code that cuInit or cuCtxCreate gives
//   wrong           if not 0, every kernel gives a wrong result
//   name, nameN     the name of every GPU, or of number N
//   count           how many GPUs there are, of which CUDA_VISIBLE_DEVICES picks unless it is empty
//   contextN        as `context`, for one GPU
//   exclusive       if not 0, a GPU takes one context at a time
//   busy            if not 0, someone else is using the GPU, and every launch waits for its turn
// Each new context adds its process and GPU to the file `contexts`. A kernel is slow while its GPU
// has another context.
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *image;
static size_t image_size;
static int sticky, launches, presence, busy;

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

// The GPU that a visible one's number stands for, or -1.
static int visible(int number) {
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  if (!list || !*list)
    return !number || number < code_from("count") ? number : -1;
  for (; list && number; number--)
    list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
  return list ? (int)strtol(list, NULL, 10) : -1;
}

int cuDeviceGetCount(int *count) {
  for (*count = 0; visible(*count) >= 0;)
    ++*count;
  return 0;
}

int cuDeviceGet(int *device, int number) {
  *device = visible(number);
  return 0;
}

static const char *numbered(const char *name, int device) {
  static char text[32];
  snprintf(text, sizeof text, "%s%d", name, device);
  return text;
}

static int has_company(void) {
  struct flock lock = {.l_type = F_WRLCK};
  return fcntl(presence, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, (size_t)size, "Fake GPU");
  read_setting("name", name, size);
  read_setting(numbered("name", device), name, size);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute) {
  *value = attribute == 75 ? 9 : 0;
  return 0;
}

int cuCtxCreate_v2(void **context, unsigned flags __attribute__((unused)), int device) {
  FILE *log = open_beside("contexts", "a");
  fprintf(log, "%d %d\n", getpid(), device);
  fclose(log);
  busy = code_from("busy");
  presence = fileno(*context = open_beside(numbered("presence", device), "a+"));
  if (fcntl(presence, F_SETLK,
            &(struct flock){.l_type = code_from("exclusive") ? F_WRLCK : F_RDLCK}))
    return 46;
  return code_from("context") + code_from(numbered("context", device));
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
  if (busy)
    usleep(2000);
  if (!params)
    return 0;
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
  if (marked("fake_dawdle"))
    usleep(100000);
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
  *ms = marked("fake_slow") || has_company() ? 5 : 1;
  return 0;
}
