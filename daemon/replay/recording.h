// One recorded launch of a kernel: its shape, the memory that it needs, and the right result.
//
// The files in this directory use only libc. They are part of the worker and of the library that
// records, and a report carries them as source.
//
// The file is RECORDING_MAGIC, a RecordedLaunch and the kernel's name. Each region follows as its
// RegionHeader, its name and `before`, and then `after` and `checked` if it has an answer. A name
// is its length in 32 bits and its bytes. Numbers are little-endian.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RECORDING_MAGIC "cubisect replay 1\n"
enum { RECORDING_MOST_MIB = 256 }; // of the memory in one recording

typedef struct {
  uint32_t grid[3], block[3], shared;
  uint32_t cluster[3]; // zeros if the launch names none
  uint32_t is_cooperative, region_count;
  uint32_t ignores_rest; // unless this is set, regions without an answer must stay as they are
} RecordedLaunch;

typedef enum { REGION_PARAMETERS, REGION_ALLOCATION, REGION_VARIABLE } RegionKind;

typedef struct {
  uint64_t address, size;
  uint32_t kind;
  uint32_t has_answer;
} RegionHeader;

// Its buffers are whole numbers of 64-bit words.
typedef struct {
  RegionHeader header;
  char *name; // of a variable; otherwise ""
  uint32_t *before, *after;
  uint8_t *checked; // for each word of `after`, whether it is part of the answer
} Region;

typedef struct {
  RecordedLaunch launch;
  char *kernel;
  Region *regions; // the parameters first
} Recording;

// NULL if the file cannot be read, or is not a whole recording.
Recording *recording_read(const char *path);
bool recording_write(const Recording *recording, const char *path);
void recording_free(Recording *recording);

// Adds a region of zeros. Earlier pointers to regions become invalid.
Region *recording_add(Recording *recording, RegionHeader header, const char *name);
// The region of device memory that `address` points into or just past, or NULL.
const Region *recording_find(const Recording *recording, uint64_t address);

// In 32-bit words.
static inline size_t region_words(const Region *region) {
  return (region->header.size + 7) / 8 * 2;
}
uint32_t *region_new_buffer(const Region *region);
// Makes a copy of `words` the answer, with every word checked.
void region_set_answer(Region *region, const uint32_t *words);
void region_clear(Region *region);

// Whether two mangled names are the same but for the hashes that a compile puts into the names of
// anonymous namespaces and of static things.
bool recording_names_match(const char *a, const char *b);
// The name without those hashes. The caller frees it.
char *recording_plain_name(const char *name);
