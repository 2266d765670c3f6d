// Memory is not at its recorded addresses, so every aligned word that points into a region is moved
// with it. Allocations that were neighbours stay neighbours, at the same distance and alignment.
#include "replay/replay.h"

#include "replay/compare.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 1 << 16, ALIGNMENT = 1 << 12, NOT_FOUND = 500, PORTABLE_CLUSTER = 8 };
enum { FILLER = 0xa5 }; // around the regions, so that a read past their ends shows in the result
enum { ATTRIBUTE_DYNAMIC_SHARED = 8, ATTRIBUTE_LARGE_CLUSTER = 14 };

typedef struct {
  Recording *recording;
  void *driver, *module;
  const char *image;
  size_t image_size;
  uint64_t *addresses; // where each region is now
  uint64_t *blocks;    // what was allocated for it, or 0
} Replay;

static int not_found(void) { return NOT_FOUND; }

static int (*driver_function(const Replay *replay, const char *name))(void) {
  int (*function)(void) = NULL;
  *(void **)&function = dlsym(replay->driver, name);
  return function ? function : not_found;
}

#define DRIVER(name, types) ((int(*) types)(void (*)(void))driver_function(replay, name))

// The name under which this compile has a recorded kernel or variable. A cubin has it as a string.
static const char *name_in_image(const Replay *replay, const char *recorded) {
  const char *end = replay->image + replay->image_size;
  for (const char *at = replay->image; at < end; at += strlen(at) + 1)
    if (*at == '_' && recording_names_match(at, recorded))
      return at;
  return recorded;
}

static int by_address(const void *a, const void *b) {
  const RegionHeader *left = a, *right = b;
  if (left->kind != right->kind)
    return left->kind < right->kind ? -1 : 1;
  return (left->address > right->address) - (left->address < right->address);
}

// Places the allocation `*at` and its neighbours, and moves `*at` past them.
static int place_allocations(const Replay *replay, size_t *at) {
  const Region *regions = replay->recording->regions;
  const uint64_t start = regions[*at].header.address / ALIGNMENT * ALIGNMENT;
  uint64_t end = regions[*at].header.address;
  size_t last = *at;
  for (; last < replay->recording->launch.region_count; last++) {
    const RegionHeader *header = &regions[last].header;
    if (header->kind != REGION_ALLOCATION || header->address > end + MARGIN)
      break;
    end = header->address + header->size;
  }
  const size_t size = end - start + (size_t)2 * MARGIN + ALIGNMENT;
  uint64_t *block = &replay->blocks[*at];
  const int code = DRIVER("cuMemAlloc_v2", (uint64_t *, size_t))(block, size);
  const uint64_t base = (*block + MARGIN + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
  for (; *at < last; ++*at)
    replay->addresses[*at] = base + regions[*at].header.address - start;
  return code ? code : DRIVER("cuMemsetD8_v2", (uint64_t, uint8_t, size_t))(*block, FILLER, size);
}

// A variable that the code no longer has gets no address.
static int place_variable(const Replay *replay, size_t at) {
  const Region *region = &replay->recording->regions[at];
  size_t size = 0;
  const int code = DRIVER("cuModuleGetGlobal_v2", (uint64_t *, size_t *, void *, const char *))(
      &replay->addresses[at], &size, replay->module, name_in_image(replay, region->name));
  if (code == NOT_FOUND)
    return 0;
  return !code && size != region->header.size ? NOT_FOUND : code;
}

static int place_regions(const Replay *replay) {
  Recording *recording = replay->recording;
  qsort(recording->regions, recording->launch.region_count, sizeof(Region), by_address);
  int code = 0;
  for (size_t at = 1; at < recording->launch.region_count && !code;) {
    if (recording->regions[at].header.kind == REGION_ALLOCATION)
      code = place_allocations(replay, &at);
    else
      code = place_variable(replay, at++);
  }
  return code;
}

static void move_pointers(const Replay *replay, const Region *region, uint32_t *words) {
  for (size_t i = 0; words && i < region_words(region); i += 2) {
    uint64_t value;
    memcpy(&value, words + i, sizeof value);
    const Region *target = words[i + 1] ? recording_find(replay->recording, value) : NULL;
    if (!target)
      continue;
    value += replay->addresses[target - replay->recording->regions] - target->header.address;
    memcpy(words + i, &value, sizeof value);
  }
}

static int upload_regions(const Replay *replay) {
  int code = 0;
  for (size_t i = 0; i < replay->recording->launch.region_count && !code; i++) {
    const Region *region = &replay->recording->regions[i];
    move_pointers(replay, region, region->before);
    move_pointers(replay, region, region->after);
    if (replay->addresses[i])
      code = DRIVER("cuMemcpyHtoD_v2", (uint64_t, const void *, size_t))(
          replay->addresses[i], region->before, region->header.size);
  }
  return code;
}

static int launch(const Replay *replay, void *function) {
  const RecordedLaunch *recorded = &replay->recording->launch;
  const uint32_t *cluster = recorded->cluster;
  LaunchAttribute attributes[2];
  LaunchConfig config = {.shared = recorded->shared, .attributes = attributes};
  memcpy(config.grid, recorded->grid, sizeof config.grid);
  memcpy(config.block, recorded->block, sizeof config.block);
  if (recorded->is_cooperative)
    attributes[config.attribute_count++] = (LaunchAttribute){LAUNCH_COOPERATIVE, 0, {1}};
  if (cluster[0])
    attributes[config.attribute_count++] =
        (LaunchAttribute){LAUNCH_CLUSTER, 0, {cluster[0], cluster[1], cluster[2]}};
  int (*set_attribute)(void *, int, int) = DRIVER("cuFuncSetAttribute", (void *, int, int));
  if (cluster[0] * cluster[1] * cluster[2] > PORTABLE_CLUSTER)
    set_attribute(function, ATTRIBUTE_LARGE_CLUSTER, 1);
  if (config.shared)
    set_attribute(function, ATTRIBUTE_DYNAMIC_SHARED, (int)config.shared);
  const Region *parameters = replay->recording->regions;
  size_t size = parameters->header.size;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): CU_LAUNCH_PARAM_BUFFER_POINTER and _SIZE
  void *extra[] = {(void *)1, parameters->before, (void *)2, &size, NULL};
  const int code = DRIVER("cuLaunchKernelEx", (LaunchConfig *, void *, void **, void **))(
      &config, function, NULL, size ? extra : NULL);
  return code ? code : DRIVER("cuCtxSynchronize", (void))();
}

static void check_regions(const Replay *replay, ReplayResult *result) {
  const Recording *recording = replay->recording;
  for (uint32_t i = 1; i < recording->launch.region_count && !result->code && !result->is_wrong;
       i++) {
    const Region *region = &recording->regions[i];
    if (!replay->addresses[i] || (recording->launch.ignores_rest && !region->header.has_answer))
      continue;
    uint32_t *got = region_new_buffer(region);
    result->code = DRIVER("cuMemcpyDtoH_v2", (void *, uint64_t, size_t))(got, replay->addresses[i],
                                                                         region->header.size);
    Comparison comparison = compare_begin(region, got);
    size_t word = 0;
    if (!result->code && compare_next(&comparison, &word))
      *result = (ReplayResult){0, true, true, got[word], comparison.wanted[word]};
    free(got);
  }
}

// FALSE if the answer lies in a variable that is gone.
static bool has_all_answers(const Replay *replay) {
  for (size_t i = 1; i < replay->recording->launch.region_count; i++)
    if (replay->recording->regions[i].header.has_answer && !replay->addresses[i])
      return false;
  return true;
}

ReplayResult replay_run(Recording *recording, void *module, const char *image, size_t image_size) {
  const size_t count = recording->launch.region_count;
  uint64_t *addresses = calloc(2 * count, sizeof(uint64_t));
  const Replay *replay =
      &(Replay){recording,        dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD),
                module,           image,
                image_size,       addresses,
                addresses + count};
  void *function = NULL;
  ReplayResult result = {0};
  result.code = DRIVER("cuModuleGetFunction", (void **, void *, const char *))(
      &function, module, name_in_image(replay, recording->kernel));
  result.code = result.code ? result.code : place_regions(replay);
  if (!result.code && !has_all_answers(replay))
    result.code = NOT_FOUND;
  result.has_kernel = result.code != NOT_FOUND;
  result.code = result.code ? result.code : upload_regions(replay);
  result.code = result.code ? result.code : launch(replay, function);
  check_regions(replay, &result);

  for (size_t i = 0; i < count; i++)
    if (replay->blocks[i])
      DRIVER("cuMemFree_v2", (uint64_t))(replay->blocks[i]);
  free(addresses);
  return result;
}
