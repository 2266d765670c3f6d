// A stand-in for libcuda with modules, variables and memory, to test how launches are watched,
// swapped and recorded. It runs no GPU code. Every kernel NAME takes (unsigned *out, unsigned
// **in), and sets out[i] to (*in)[i] plus the module's variable `bias`, for each thread i. A symbol
// in its image adds:
//   fake_wrong_NAME   1, where the input is 42
//   fake_fault_NAME   a fault, where the input is 42
//   fake_round_NAME   1, everywhere
//   fake_race_NAME    the number of launches so far, where the input is 42
#include <dlfcn.h>
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  INVALID_VALUE = 1,
  INVALID_HANDLE = 400,
  NOT_FOUND = 500,
  ILLEGAL_ADDRESS = 700,
  MOST = 4096,
  WIDE = 256
};

typedef struct {
  char *image;
  size_t size;
  unsigned bias;
} Module;

typedef struct {
  Module *module;
  char name[WIDE];
  int is_kernel; // a CUkernel, which only a launch takes in place of a CUfunction
} Function;

typedef struct {
  unsigned grid[3], block[3];
} Config;

static struct {
  char *start;
  size_t size;
} allocations[MOST];
static int sticky;
static unsigned launches;

#define SUCCEEDS(name)                                                                             \
  int name(void) { return 0; }
SUCCEEDS(cuInit)
SUCCEEDS(cuCtxCreate_v2)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamIsCapturing)

int cuGetExportTable(void) { return NOT_FOUND; } // NVRTC asks, for its cache
int cuCtxSynchronize(void) { return sticky; }
int cuStreamQuery(void) { return sticky; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGet(int *device) { return *device = 0; }
int cuDeviceGetName(char *name, int size) { return snprintf(name, (size_t)size, "Fake GPU") < 0; }
int cuDeviceGetAttribute(int *value, int attribute) { return *value = attribute == 75 ? 9 : 0, 0; }

int cuMemAlloc_v2(char **pointer, size_t size) {
  size_t slot = 0;
  while (allocations[slot].start)
    slot++;
  allocations[slot].size = size;
  *pointer = allocations[slot].start = calloc(size, 1);
  return 0;
}

int cuMemGetAddressRange_v2(char **start, size_t *size, const char *address) {
  for (size_t i = 0; i < MOST; i++) {
    *start = allocations[i].start;
    *size = allocations[i].size;
    if (*start && (uintptr_t)address - (uintptr_t)*start < *size)
      return 0;
  }
  return NOT_FOUND;
}

int cuMemFree_v2(char *pointer) {
  for (size_t i = 0; i < MOST; i++)
    if (allocations[i].start == pointer)
      allocations[i].start = NULL;
  free(pointer);
  return sticky;
}

int cuMemsetD8_v2(void *to, unsigned char value, size_t size) { return memset(to, value, size), 0; }
int cuMemcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size), sticky; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { return cuMemcpy(to, from, size); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { return cuMemcpy(to, from, size); }

int cuModuleLoadData(Module **module, const char *image) {
  image = memmem(image, WIDE, ELFMAG, SELFMAG); // a fatbin's first cubin
  const size_t size = ((const Elf64_Ehdr *)image)->e_shoff;
  *module = calloc(1, sizeof(Module));
  **module = (Module){.image = memcpy(malloc(size), image, size), .size = size};
  return sticky;
}

static int has_symbol(const Module *module, const char *start, const char *name) {
  char symbol[2 * WIDE] = "";
  const int length = snprintf(symbol + 1, sizeof symbol - 1, "%s%s", start, name);
  return memmem(module->image, module->size, symbol, (size_t)length + 2) != NULL;
}

int cuModuleGetFunction(Function **function, Module *module, const char *name) {
  *function = calloc(1, sizeof(Function));
  (*function)->module = module;
  snprintf((*function)->name, WIDE, "%s", name);
  return has_symbol(module, "", name) ? 0 : NOT_FOUND;
}

// The runtime passes a wrapper, whose second word points to a fatbin. A library is its own module.
int cuLibraryLoadData(Module **library, const char *const *wrapper) {
  return cuModuleLoadData(library, wrapper[1]);
}
int cuLibraryGetModule(Module **module, Module *library) { return *module = library, 0; }

int cuLibraryGetKernel(Function **kernel, Module *library, const char *name) {
  const int code = cuModuleGetFunction(kernel, library, name);
  (*kernel)->is_kernel = 1;
  return code;
}

int cuKernelGetFunction(Function **function, const Function *kernel) {
  return cuModuleGetFunction(function, kernel->module, kernel->name);
}

int cuGetProcAddress_v2(const char *name, void **function) {
  Dl_info self;
  dladdr((void *)&sticky, &self);
  *function = dlsym(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  return *function ? 0 : NOT_FOUND;
}

int cuModuleGetGlobal_v2(unsigned **address, size_t *size, Module *module, const char *name) {
  static unsigned unused;
  *address = strcmp(name, "bias") ? &unused : &module->bias;
  *size = sizeof unused;
  return has_symbol(module, "", name) ? 0 : NOT_FOUND;
}

int cuFuncGetModule(Module **module, const Function *function) {
  return *module = function->module, function->is_kernel ? INVALID_HANDLE : 0;
}
int cuFuncGetName(const char **name, const Function *function) {
  return *name = function->name, function->is_kernel ? INVALID_HANDLE : 0;
}

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): the signature is CUDA's
int cuFuncGetParamInfo(void *function __attribute__((unused)), size_t index, size_t *offset,
                       size_t *size) {
  if (index > 1)
    return INVALID_VALUE;
  *size = sizeof(void *);
  *offset = index * *size;
  return 0;
}

static int is_mapped(const void *address) {
  return cuMemGetAddressRange_v2(&(char *){NULL}, &(size_t){0}, address) == 0;
}

int cuLaunchKernelEx(const Config *config, const Function *function, void ***parameters,
                     void ***extra) {
  const Module *module = function->module;
  if (!strcmp(function->name, "probe"))
    return 0;
  unsigned *out = parameters ? *parameters[0] : extra[1][0];
  unsigned **in = parameters ? *parameters[1] : extra[1][1];
  launches++;
  for (unsigned i = 0; i < config->grid[0] * config->block[0] && !sticky; i++) {
    if (!is_mapped(out + i) || !is_mapped(in) || !is_mapped(*in + i))
      return sticky = ILLEGAL_ADDRESS, 0;
    const int is_special = (*in)[i] == 42;
    if (is_special && has_symbol(module, "fake_fault_", function->name))
      sticky = ILLEGAL_ADDRESS;
    out[i] = (*in)[i] + module->bias + (unsigned)has_symbol(module, "fake_round_", function->name) +
             (is_special && has_symbol(module, "fake_wrong_", function->name)) +
             (is_special && has_symbol(module, "fake_race_", function->name) ? launches : 0);
  }
  return 0;
}

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): the signature is CUDA's
int cuLaunchKernel(const Function *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                   unsigned by, unsigned bz, unsigned shared __attribute__((unused)),
                   void *stream __attribute__((unused)), void ***parameters, void ***extra) {
  return cuLaunchKernelEx(&(Config){{gx, gy, gz}, {bx, by, bz}}, function, parameters, extra);
}
