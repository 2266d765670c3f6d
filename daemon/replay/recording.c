#include "replay/recording.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 1 << 20 };

static void *zeros(size_t bytes) {
  void *memory = calloc(bytes + 1, 1);
  if (!memory)
    abort();
  return memory;
}

uint32_t *region_new_buffer(const Region *region) {
  return zeros(region_words(region) * sizeof(uint32_t));
}

void region_set_answer(Region *region, const uint32_t *words) {
  if (!region->header.has_answer) {
    region->after = region_new_buffer(region);
    region->checked = zeros(region_words(region));
  }
  region->header.has_answer = true;
  memmove(region->after, words, region->header.size);
  memset(region->checked, true, region_words(region));
}

void region_clear(Region *region) {
  free(region->name);
  free(region->before);
  free(region->after);
  free(region->checked);
}

Region *recording_add(Recording *recording, RegionHeader header, const char *name) {
  const size_t count = ++recording->launch.region_count;
  Region *regions = realloc(recording->regions, count * sizeof(Region));
  if (!regions)
    abort();
  recording->regions = regions;
  Region *region = &regions[count - 1];
  header.has_answer = false;
  *region = (Region){.header = header, .name = strdup(name)};
  region->before = region_new_buffer(region);
  return region;
}

const Region *recording_find(const Recording *recording, uint64_t address) {
  const Region *ends_there = NULL;
  for (size_t i = 1; i < recording->launch.region_count; i++) {
    const Region *region = &recording->regions[i];
    const uint64_t offset = address - region->header.address;
    if (offset < region->header.size)
      return region;
    if (offset == region->header.size)
      ends_there = region;
  }
  return ends_there;
}

void recording_free(Recording *recording) {
  if (!recording)
    return;
  for (size_t i = 0; i < recording->launch.region_count; i++)
    region_clear(&recording->regions[i]);
  free(recording->regions);
  free(recording->kernel);
  free(recording);
}

static bool read_bytes(FILE *file, void *bytes, size_t size) {
  return fread(bytes, 1, size, file) == size;
}

static char *read_name(FILE *file) {
  uint32_t length = 0;
  if (!read_bytes(file, &length, sizeof length) || length > LONGEST_NAME)
    return NULL;
  char *name = zeros(length);
  if (read_bytes(file, name, length))
    return name;
  free(name);
  return NULL;
}

// `*room` is how much more memory the recording may hold.
static bool read_region(FILE *file, Recording *recording, uint64_t *room) {
  RegionHeader header;
  const bool is_first = !recording->launch.region_count;
  if (!read_bytes(file, &header, sizeof header) || header.size > *room ||
      header.kind > REGION_VARIABLE || is_first != (header.kind == REGION_PARAMETERS))
    return false;
  *room -= header.size;
  char *name = read_name(file);
  Region *region = name ? recording_add(recording, header, name) : NULL;
  free(name);
  if (!region || !read_bytes(file, region->before, header.size))
    return false;
  if (!header.has_answer)
    return true;
  region_set_answer(region, region->before);
  return read_bytes(file, region->after, header.size) &&
         read_bytes(file, region->checked, region_words(region));
}

Recording *recording_read(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return NULL;
  char magic[sizeof RECORDING_MAGIC] = "";
  RecordedLaunch launch = {0};
  bool is_whole = read_bytes(file, magic, sizeof magic - 1) && !strcmp(magic, RECORDING_MAGIC) &&
                  read_bytes(file, &launch, sizeof launch) && launch.region_count;
  Recording *recording = zeros(sizeof(Recording));
  recording->launch = launch;
  recording->launch.region_count = 0;
  recording->kernel = is_whole ? read_name(file) : NULL;
  is_whole = recording->kernel != NULL;
  uint64_t room = (uint64_t)RECORDING_MOST_MIB << 20;
  for (size_t i = 0; is_whole && i < launch.region_count; i++)
    is_whole = read_region(file, recording, &room);
  is_whole = is_whole && fgetc(file) == EOF;
  fclose(file);
  if (is_whole)
    return recording;
  recording_free(recording);
  return NULL;
}

static void write_name(FILE *file, const char *name) {
  const uint32_t length = (uint32_t)strlen(name);
  fwrite(&length, sizeof length, 1, file);
  fputs(name, file);
}

bool recording_write(const Recording *recording, const char *path) {
  FILE *file = fopen(path, "wb");
  if (!file)
    return false;
  fputs(RECORDING_MAGIC, file);
  fwrite(&recording->launch, sizeof recording->launch, 1, file);
  write_name(file, recording->kernel);
  for (size_t i = 0; i < recording->launch.region_count; i++) {
    const Region *region = &recording->regions[i];
    fwrite(&region->header, sizeof region->header, 1, file);
    write_name(file, region->name);
    fwrite(region->before, 1, region->header.size, file);
    if (!region->header.has_answer)
      continue;
    fwrite(region->after, 1, region->header.size, file);
    fwrite(region->checked, 1, region_words(region), file);
  }
  const bool has_failed = ferror(file);
  return fclose(file) == 0 && !has_failed;
}

// The length of the hashed part that `name` starts with, or 0. It is a mangled identifier, which
// has its length before it; or, for a static name in relocatable code, a prefix that has its length
// inside it.
static size_t hashed_length(const char *name) {
  static const char is_static[] = "__nv_static_";
  const size_t start = strncmp(name, is_static, strlen(is_static)) ? 0 : strlen(is_static);
  if (!isdigit((unsigned char)name[start]))
    return 0;
  char *rest = NULL;
  const size_t length = strtoul(name + start, &rest, 10) + (start ? 2 : 0);
  const bool is_hashed = start || !strncmp(rest, "_GLOBAL__N_", strlen("_GLOBAL__N_")) ||
                         !strncmp(rest, "_INTERNAL_", strlen("_INTERNAL_"));
  return is_hashed && length <= strlen(rest) ? (size_t)(rest - name) + length : 0;
}

char *recording_plain_name(const char *name) {
  char *plain = zeros(strlen(name));
  for (char *out = plain; *name;) {
    const size_t length = hashed_length(name);
    name += length;
    if (!length)
      *out++ = *name++;
  }
  return plain;
}

bool recording_names_match(const char *a, const char *b) {
  char *plain_a = recording_plain_name(a), *plain_b = recording_plain_name(b);
  const bool match = !strcmp(plain_a, plain_b);
  free(plain_a);
  free(plain_b);
  return match;
}
