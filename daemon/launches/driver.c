#include "launches/driver.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOT_SUPPORTED = 801, LOG_BUFFER = 1 << 16 };

static int not_supported(void) { return NOT_SUPPORTED; }

// Replaces the part of a name in `*data` with the path of the library that has it.
static int find_library(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  const char **name = data;
  if (!strstr(object->dlpi_name, *name))
    return 0;
  *name = object->dlpi_name;
  return 1;
}

// RTLD_NEXT would miss a library that was loaded with RTLD_LOCAL.
Function driver_function(const char *name) {
  const char *path = *name == 'n' ? "/libnvrtc.so" : "/libcuda.so";
  void *library =
      dl_iterate_phdr(find_library, (void *)&path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  Function function = NULL;
  *(void **)&function = library ? dlsym(library, name) : NULL;
  return function ? function : (Function)not_supported;
}

char *launch_file(char path[PATH_MAX], const char *format, ...) {
  const char *dir = getenv(LAUNCH_DIR_VARIABLE);
  const size_t length = (size_t)snprintf(path, PATH_MAX / 2, "%s/", dir ? dir : "/nonexistent");
  va_list args;
  va_start(args, format);
  vsnprintf(path + length, PATH_MAX / 2, format, args);
  va_end(args);
  return path;
}

// The buffer makes each line one write, so that processes do not mix theirs.
void launch_log(char letter, uint64_t key, const char *format, ...) {
  char path[PATH_MAX], buffer[LOG_BUFFER];
  FILE *log = fopen(launch_file(path, LAUNCH_LOG), "ae");
  if (!log)
    return;
  setvbuf(log, buffer, _IOFBF, sizeof buffer);
  fprintf(log, "%c %016" PRIx64 " ", letter, key);
  va_list args;
  va_start(args, format);
  vfprintf(log, format, args);
  va_end(args);
  fputc('\n', log);
  fclose(log);
}

void launch_save(uint64_t hash, const char *suffix, const void *bytes, size_t size) {
  char path[PATH_MAX], part[PATH_MAX];
  launch_file(path, "%016" PRIx64 "%s", hash, suffix);
  launch_file(part, "%016" PRIx64 "%s.%d", hash, suffix, getpid());
  FILE *file = access(path, F_OK) == 0 ? NULL : fopen(part, "wbe");
  if (!file)
    return;
  const bool is_written = fwrite(bytes, 1, size, file) == size;
  if (fclose(file) != 0 || !is_written || rename(part, path) != 0)
    unlink(part);
}

char *launch_read(const char *path) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return NULL;
  struct stat info;
  char *bytes = fstat(fileno(file), &info) == 0 ? calloc((size_t)info.st_size + 1, 1) : NULL;
  const bool is_read = bytes && fread(bytes, 1, (size_t)info.st_size, file) == (size_t)info.st_size;
  fclose(file);
  if (is_read)
    return bytes;
  free(bytes);
  return NULL;
}

// FNV-1a.
uint64_t hash_more(uint64_t hash, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
  return hash;
}
