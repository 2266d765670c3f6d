#include "worker/nvrtc.h"

#include "model/nvrtc_status.h"

#include <dlfcn.h>
#include <stdio.h>

enum { NVRTC_INVALID_OPTION = 5, NVRTC_COMPILATION = 6 };

typedef struct Program *Program;
typedef int (*SizeCall)(Program, size_t *);
typedef int (*ReadCall)(Program, char *);

static void *library;

// NVRTC's function `name`, as a pointer to one that returns `Result` and takes the rest.
#define NVRTC(Result, name, ...) ((Result(*)(__VA_ARGS__))dlsym(library, name))

// Has the preloaded tracer, if there is one, record the libraries that are really mapped.
static void trace_loaded(void) {
  void (*record)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "cubisect_trace_loaded");
  if (record)
    record();
}

// The run-time linker would take any libnvrtc-builtins of this minor version, so load ours first.
static gboolean load(const char *path) {
  int major = 0, minor = 0;
  library = dlopen(path, RTLD_NOW);
  if (library && dlsym(library, "nvrtcVersion")) {
    NVRTC(int, "nvrtcVersion", int *, int *)(&major, &minor);
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *builtins = g_strdup_printf("%s/libnvrtc-builtins.so.%d.%d", dir, major, minor);
    if (dlopen(builtins, RTLD_NOW)) {
      trace_loaded();
      return TRUE;
    }
  }
  fprintf(stderr, "%s\n", dlerror());
  return FALSE;
}

// Reads a result by NVRTC's pair of calls, nvrtcGetXSize and nvrtcGetX. NULL when there is none.
static char *result_of(Program program, const char *what, size_t *size) {
  g_autofree char *read_name = g_strconcat("nvrtcGet", what, NULL);
  g_autofree char *size_name = g_strconcat(read_name, "Size", NULL);
  const SizeCall get_size = (SizeCall)dlsym(library, size_name);
  if (!get_size || get_size(program, size) != 0 || *size <= 1)
    return NULL;
  g_autofree char *bytes = g_malloc0(*size + 1);
  return ((ReadCall)dlsym(library, read_name))(program, bytes) == 0 ? g_steal_pointer(&bytes)
                                                                    : NULL;
}

static int compile(const char *source, const char *name, char **flags, Program *program) {
  int code = NVRTC(int, "nvrtcCreateProgram", Program *, const char *, const char *, int, void *,
                   void *)(program, source, name, 0, NULL, NULL);
  if (!code) {
    code = NVRTC(int, "nvrtcCompileProgram", Program, int,
                 char **)(*program, (int)g_strv_length(flags), flags);
    size_t size = 0;
    g_autofree char *log = result_of(*program, "ProgramLog", &size);
    fputs(log ? log : "", stderr);
  }
  if (!code)
    return 0;
  if (code == NVRTC_COMPILATION)
    return NVRTC_EXIT_REJECTED;
  fprintf(stderr, "%s\n", NVRTC(const char *, "nvrtcGetErrorString", int)(code));
  return code == NVRTC_INVALID_OPTION ? NVRTC_EXIT_BAD_OPTION : NVRTC_EXIT_BROKEN;
}

static int complain(const GError *error) {
  fprintf(stderr, "%s\n", error->message);
  return NVRTC_EXIT_BROKEN;
}

int nvrtc_compile_main(char **args) {
  g_autoptr(GError) error = NULL;
  g_autofree char *source = files_read_text(args[1], &error);
  if (!source)
    return complain(error);
  Program program = NULL;
  const int status =
      load(args[0]) ? compile(source, args[1], args + 3, &program) : NVRTC_EXIT_BROKEN;
  if (status)
    return status;
  size_t size = 0;
  g_autofree char *code = result_of(program, "CUBIN", &size);
  if (!code)
    code = result_of(program, "PTX", &size);
  return files_write(args[2], code, code ? size : 0, FILES_PLAIN, &error) ? 0 : complain(error);
}

// nvrtcVersion has no build number, but the PTX that NVRTC writes does.
int nvrtc_identify_main(char **args) {
  Program program = NULL;
  if (!load(args[0]) || compile("__global__ void k() {}", "k.cu", (char *[]){NULL}, &program))
    return NVRTC_EXIT_BROKEN;
  size_t size = 0;
  g_autofree char *ptx = result_of(program, "PTX", &size);
  g_autofree char *version = text_capture("V\\d+\\.\\d+\\.\\d+", ptx ? ptx : "", 0);
  if (!version)
    return NVRTC_EXIT_BROKEN;
  printf("%s\n", version);
  if (args[1] && dlsym(library, "nvrtcInstallBundledHeaders"))
    NVRTC(int, "nvrtcInstallBundledHeaders", const char *, unsigned, void *)(args[1], 0, NULL);
  return 0;
}
