// Keeps what NVRTC was given, under the hash of each image that it makes of that.
#include "launches/hooks.h"
#include "launches/images.h"

#include <stdio.h>
#include <stdlib.h>

// A program is created, compiled and read by one thread, with no other between.
static _Thread_local struct {
  void *program;
  FILE *stream;
  char *bytes;
  size_t size;
} latest;

static void note(const void *program, char letter, const char *text) {
  if (program == latest.program && latest.stream)
    fprintf(latest.stream, "%c%s%c", letter, text, '\0');
}

int nvrtcCreateProgram(void **program, const char *code, const char *name, int count,
                       const char *const *headers, const char *const *names) {
  const int result =
      REAL(nvrtcCreateProgram, (void **, const char *, const char *, int, const char *const *,
                                const char *const *))(program, code, name, count, headers, names);
  if (result)
    return result;
  if (latest.stream)
    fclose(latest.stream);
  free(latest.bytes);
  latest.bytes = NULL;
  latest.program = *program;
  latest.stream = open_memstream(&latest.bytes, &latest.size);
  note(*program, SOURCE_CODE, code);
  for (int i = 0; i < count; i++) {
    note(*program, SOURCE_HEADER_NAME, names[i]);
    note(*program, SOURCE_HEADER_TEXT, headers[i]);
  }
  return result;
}

int nvrtcAddNameExpression(void *program, const char *expression) {
  note(program, SOURCE_NAME_EXPRESSION, expression);
  return REAL(nvrtcAddNameExpression, (void *, const char *))(program, expression);
}

int nvrtcCompileProgram(void *program, int count, const char *const *options) {
  for (int i = 0; i < count; i++)
    note(program, SOURCE_OPTION, options[i]);
  return REAL(nvrtcCompileProgram, (void *, int, const char *const *))(program, count, options);
}

static int save(int result, const void *program, const char *image) {
  if (!result && program == latest.program && latest.stream && fflush(latest.stream) == 0)
    launch_save(images_hash(image), LAUNCH_SOURCE, latest.bytes, latest.size);
  return result;
}

// For a virtual architecture there is no cubin, and the buffer may be empty.
int nvrtcGetCUBIN(void *program, char *cubin) {
  size_t size = 0;
  REAL(nvrtcGetCUBINSize, (void *, size_t *))(program, &size);
  const int result = REAL(nvrtcGetCUBIN, (void *, char *))(program, cubin);
  return size ? save(result, program, cubin) : result;
}

int nvrtcGetPTX(void *program, char *ptx) {
  return save(REAL(nvrtcGetPTX, (void *, char *))(program, ptx), program, ptx);
}
