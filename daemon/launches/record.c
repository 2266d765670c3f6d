// The memory that a launch needs is what its parameters and its module's variables point to, and
// what that points to in turn. A word is taken for a pointer if the driver knows an allocation
// there.
//
// The good build runs several times on that memory. Its first result is the answer, less the words
// that any later run gave differently.
#include "launches/record.h"

#include "replay/compare.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_GOOD_RUNS = 3, MORE_GOOD_RUNS = 13, NOT_READY = 600, INVALID_VALUE = 1 };
enum { HANG_SECONDS = 10, HANG_FACTOR = 20, POLL_US = 50 };
enum { POINTER_RANGE_START = 11, POINTER_RANGE_SIZE = 12, POINTER_DEVICE = 9 };

typedef struct {
  const KernelSwap *swap;
  const Launch *launch;
  Recording *recording;
  uint64_t size;       // of its regions
  const char *problem; // why it cannot be recorded, or NULL
  bool varies, rounds;
} Recorder;

static void add_region(Recorder *recorder, RegionHeader header, const char *name) {
  recorder->size += header.size;
  if (recorder->size > (uint64_t)RECORDING_MOST_MIB << 20) {
    recorder->problem = "it needs more than 256 MiB of memory";
    return;
  }
  const Region *region = recording_add(recorder->recording, header, name);
  if (driver_copy((uintptr_t)region->before, header.address, header.size))
    recorder->problem = "some of the memory that it points to cannot be read";
}

static void add_parameters(Recorder *recorder) {
  int (*describe)(void *, size_t, size_t *, size_t *) =
      REAL(cuFuncGetParamInfo, (void *, size_t, size_t *, size_t *));
  const Launch *launch = recorder->launch;
  size_t count = 0, offset = 0, size = 0, total = 0;
  int code = 0;
  for (; !(code = describe(recorder->swap->own, count, &offset, &size)); count++)
    total = offset + size;
  if (code != INVALID_VALUE) {
    recorder->problem = "recording needs the driver of CUDA 12.4 or later";
    return;
  }
  recorder->size = total;
  char *bytes = (char *)recording_add(recorder->recording,
                                      (RegionHeader){.size = total, .kind = REGION_PARAMETERS}, "")
                    ->before;
  for (size_t i = 0; launch->parameters && i < count; i++)
    if (!describe(recorder->swap->own, i, &offset, &size))
      memcpy(bytes + offset, launch->parameters[i], size);
  for (void **extra = launch->extra; extra && *extra; extra += 2)
    if ((uintptr_t)*extra == 1) // CU_LAUNCH_PARAM_BUFFER_POINTER
      memcpy(bytes, extra[1], total);
}

static void follow_pointer(Recorder *recorder, uint64_t address) {
  int (*describe)(void *, int, uint64_t) = REAL(cuPointerGetAttribute, (void *, int, uint64_t));
  const Region *known = recording_find(recorder->recording, address);
  RegionHeader header = {.kind = REGION_ALLOCATION};
  if ((known && address - known->header.address < known->header.size) ||
      (REAL(cuMemGetAddressRange_v2, (uint64_t *, uint64_t *, uint64_t))(&header.address,
                                                                         &header.size, address) &&
       (describe(&header.address, POINTER_RANGE_START, address) ||
        describe(&header.size, POINTER_RANGE_SIZE, address))) ||
      address - header.address >= header.size)
    return;
  int device = 0, own_device = 0;
  if (!describe(&device, POINTER_DEVICE, address) && !REAL(cuCtxGetDevice, (int *))(&own_device) &&
      device != own_device)
    recorder->problem = "it uses the memory of several GPUs";
  else
    add_region(recorder, header, "");
}

static void take_snapshot(Recorder *recorder) {
  const KernelSwap *swap = recorder->swap;
  Recording *recording = recorder->recording;
  add_parameters(recorder);
  for (size_t i = 0; i < swap->variable_count && !recorder->problem; i++) {
    const Variable *variable = &swap->variables[i];
    add_region(recorder, (RegionHeader){variable->own, variable->size, REGION_VARIABLE, false},
               variable->name);
  }
  for (size_t i = 0; i < recording->launch.region_count; i++) {
    const uint32_t *words = recording->regions[i].before;
    for (size_t at = 0; at < region_words(&recording->regions[i]) && !recorder->problem; at += 2)
      if (words[at + 1] && words[at + 1] < 1 << 16) // user space is 48 bits wide
        follow_pointer(recorder, (uint64_t)words[at + 1] << 32 | words[at]);
  }
}

static RecordedLaunch shape_of(const Launch *launch) {
  const LaunchConfig *config = &launch->config;
  RecordedLaunch shape = {.shared = config->shared,
                          .is_cooperative = launch->call == CALL_COOPERATIVE};
  memcpy(shape.grid, config->grid, sizeof shape.grid);
  memcpy(shape.block, config->block, sizeof shape.block);
  for (size_t i = 0; i < config->attribute_count; i++) {
    const LaunchAttribute *attribute = &config->attributes[i];
    if (attribute->id == LAUNCH_COOPERATIVE)
      shape.is_cooperative = attribute->value[0] != 0;
    else if (attribute->id == LAUNCH_CLUSTER)
      memcpy(shape.cluster, attribute->value, sizeof shape.cluster);
  }
  return shape;
}

static int restore(const Recording *recording, bool to_answer) {
  int code = 0;
  for (size_t i = 1; i < recording->launch.region_count && !code; i++) {
    const Region *region = &recording->regions[i];
    const uint32_t *words = to_answer && region->after ? region->after : region->before;
    code = driver_copy(region->header.address, (uintptr_t)words, region->header.size);
  }
  return code ? code : driver_synchronize();
}

typedef enum { RUN_FIRST, RUN_AGAIN, RUN_BAD } RunKind;

// Says whether the memory differs from the answer, which a run of the good build also amends.
static bool read_result(Recorder *recorder, RunKind kind) {
  bool differs = false;
  for (size_t i = 1; i < recorder->recording->launch.region_count; i++) {
    Region *region = &recorder->recording->regions[i];
    uint32_t *got = region_new_buffer(region);
    driver_copy((uintptr_t)got, region->header.address, region->header.size);
    if (kind != RUN_BAD && !region->after && memcmp(got, region->before, region->header.size) != 0)
      region_set_answer(region, kind == RUN_FIRST ? got : region->before);
    Comparison comparison = compare_begin(region, got);
    for (size_t word = 0; compare_next(&comparison, &word); word++) {
      differs = true;
      if (kind != RUN_BAD)
        region->checked[word] = false;
    }
    recorder->rounds |= kind == RUN_BAD && comparison.saw_rounding;
    free(got);
  }
  return differs;
}

static int run_good(Recorder *recorder, RunKind kind, int times) {
  int code = 0;
  for (int i = 0; i < times && !code; i++) {
    code = restore(recorder->recording, false);
    code = code ? code : swap_launch(recorder->swap, recorder->launch);
    code = code ? code : driver_synchronize();
    recorder->varies |= !code && read_result(recorder, i ? RUN_AGAIN : kind);
  }
  return code;
}

// Gives NOT_READY if it has not ended in time.
static int run_bad(const Recorder *recorder, time_t seconds) {
  const Launch *launch = recorder->launch;
  int code = restore(recorder->recording, false);
  code = code ? code : launch_as(launch, launch->handle);
  if (code)
    return code;
  const time_t deadline = time(NULL) + seconds;
  while ((code = REAL(cuStreamQuery, (void *))(launch->config.stream)) == NOT_READY &&
         time(NULL) < deadline)
    usleep(POLL_US);
  return code;
}

static void save(const Recorder *recorder) {
  char path[PATH_MAX], part[PATH_MAX];
  launch_file(part, LAUNCH_RECORDING ".%d", getpid());
  const bool is_written = recording_write(recorder->recording, part);
  // Tests may run side by side, and the first recording stays.
  if (is_written && link(part, launch_file(path, LAUNCH_RECORDING)) == 0)
    launch_log(LAUNCH_RECORDED, recorder->swap->key, "%s", "");
  else if (!is_written)
    launch_log(LAUNCH_NOT_RECORDED, recorder->swap->key, "the recording could not be written");
  unlink(part);
}

static int compare_builds(Recorder *recorder) {
  const time_t start = time(NULL);
  int code = run_good(recorder, RUN_FIRST, FIRST_GOOD_RUNS);
  if (code)
    return code;
  const time_t seconds = HANG_SECONDS + HANG_FACTOR * (time(NULL) - start);
  code = run_bad(recorder, seconds);
  bool differs = code || read_result(recorder, RUN_BAD);
  if (!code && differs && !run_good(recorder, RUN_AGAIN, MORE_GOOD_RUNS)) {
    code = run_bad(recorder, seconds);
    differs = code || read_result(recorder, RUN_BAD);
  }
  if (recorder->varies)
    launch_log(LAUNCH_VARIES, recorder->swap->key, "%s", "");
  if (differs)
    save(recorder);
  else if (recorder->rounds)
    launch_log(LAUNCH_ROUNDS, recorder->swap->key, "%s", "");
  if (code == NOT_READY)
    _exit(EXIT_FAILURE);
  return code ? code : restore(recorder->recording, true);
}

int record_launch(const KernelSwap *swap, const Launch *launch) {
  char path[PATH_MAX];
  Recording *recording =
      access(launch_file(path, LAUNCH_RECORDING), F_OK) == 0 ? NULL : malloc(sizeof(Recording));
  if (!recording)
    return swap_launch(swap, launch);
  *recording = (Recording){.launch = shape_of(launch), .kernel = strdup(swap->name)};
  Recorder recorder = {.swap = swap, .launch = launch, .recording = recording};
  if (launch_is_captured(launch))
    recorder.problem = "it is launched from a graph";
  else if (driver_synchronize())
    recorder.problem = "an earlier launch had failed";
  else
    take_snapshot(&recorder);
  if (recorder.problem)
    launch_log(LAUNCH_NOT_RECORDED, swap->key, "%s", recorder.problem);
  const int code = recorder.problem ? swap_launch(swap, launch) : compare_builds(&recorder);
  recording_free(recording);
  return code;
}
