// The container in which nvcc puts a file's cubins and PTX. NVIDIA documents only the wrapper; the
// rest is as CUDA 12.0 to 13.2 write it.
#pragma once

#include <stdint.h>

#define FATBIN_WRAPPER_MAGIC 0x466243b1U
#define FATBIN_MAGIC 0xba55ed50U

// What a program hands to the driver.
typedef struct {
  uint32_t magic, version;
  const void *fatbin;
} FatbinWrapper;

typedef struct {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size; // of the entries that follow
} FatbinHeader;

enum { FATBIN_PTX = 1, FATBIN_CUBIN = 2, FATBIN_LZ4 = 0x2000, FATBIN_ZSTD = 0x8000 };

typedef struct {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size; // of the padded code that follows
  uint32_t compressed_size, options_offset, code_version, sm, name_offset, name_size;
  uint64_t flags, reserved, plain_size;
} FatbinEntry;
