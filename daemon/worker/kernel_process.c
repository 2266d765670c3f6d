#include "worker/kernel_process.h"

#include "base/child.h"
#include "model/job.h"
#include "worker/driver.h"

#include <stdio.h>
#include <string.h>

enum { WORDS = 4096, ATTRIBUTE_DYNAMIC_SHARED = 8, TIMED_LAUNCHES = 5, MARGIN = 1 << 21 };
enum { EMPTY_LAUNCHES = 60, SHORTEST_PAUSE_US = 1000, LONGEST_PAUSE_US = 5000 };

// So old that every driver compiles it for every GPU.
static const char empty_kernel[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry probe_empty() { ret; }\n";

typedef struct {
  int device;
  size_t margin; // around each buffer, so that a kernel that overruns it spoils nothing
  DevicePointer out, in;
  void *start, *stop; // events; NULL when the driver has none to give
} KernelProcess;

static int allocate(const KernelProcess *process, DevicePointer *buffer) {
  const int code = CUDA(allocate, buffer, WORDS * sizeof(unsigned) + 2 * process->margin);
  *buffer += process->margin;
  return code;
}

static int open_context(KernelProcess *process) {
  void *context = NULL;
  int code = CUDA(create_context, &context, 0, process->device);
  code = code ? code : allocate(process, &process->out);
  code = code ? code : allocate(process, &process->in);
  if (code || CUDA(create_event, &process->start, 0) || CUDA(create_event, &process->stop, 0))
    process->stop = NULL;
  return code;
}

// Both buffers, every time: the kernel before may have written to either.
static int reset_buffers(const KernelProcess *process) {
  static const unsigned zeros[WORDS];
  unsigned counting[WORDS];
  for (unsigned i = 0; i < WORDS; i++)
    counting[i] = i;
  const int code = CUDA(upload, process->out, zeros, sizeof zeros);
  return code ? code : CUDA(upload, process->in, counting, sizeof counting);
}

static unsigned extent(const json_t *job, const char *name, size_t dimension) {
  return (unsigned)json_integer_value(json_array_get(json_object_get(job, name), dimension));
}

static int launch(KernelProcess *process, void *function, const json_t *job, unsigned out[3],
                  float *ms) {
  void *params[] = {&process->out, &process->in};
  const unsigned shared = (unsigned)json_get_integer(job, "shared");
  int code = reset_buffers(process);
  if (!code && shared)
    code = CUDA(set_attribute, function, ATTRIBUTE_DYNAMIC_SHARED, (int)shared);
  if (!code && process->stop)
    code = CUDA(record_event, process->start, NULL);
  if (!code)
    code = CUDA(launch, function, extent(job, "grid", 0), extent(job, "grid", 1),
                extent(job, "grid", 2), extent(job, "block", 0), extent(job, "block", 1),
                extent(job, "block", 2), shared, NULL, params, NULL);
  if (!code && process->stop)
    code = CUDA(record_event, process->stop, NULL);
  code = code ? code : CUDA(synchronize, );
  code = code ? code : CUDA(download, out, process->out, 3 * sizeof *out);
  return code || !process->stop ? code : CUDA(elapsed, ms, process->start, process->stop);
}

// A kernel with a time limit is judged by the best of several launches: the first one is cold.
static json_t *run_kernel(KernelProcess *process, void *module, const json_t *job) {
  void *function = NULL;
  int code = CUDA(function, &function, module, "probe");
  if (code)
    return json_pack("{ss si}", "step", "find", "code", code);
  unsigned out[3] = {0};
  float best = -1;
  const int launches = json_object_get(job, "kernel_ms") ? TIMED_LAUNCHES : 1;
  for (int i = 0; i < launches && !code && !out[0]; i++) {
    float ms = -1;
    code = launch(process, function, job, out, &ms);
    best = i ? MIN(best, ms) : ms;
  }
  return json_pack("{ss si s[III] sf}", "step", "run", "code", code, "out", (json_int_t)out[0],
                   (json_int_t)out[1], (json_int_t)out[2], "ms", (double)best);
}

// The pauses give the GPU to anyone else who wants it. They vary, so as not to keep step with its
// turns.
static json_t *time_empty_kernels(void) {
  void *module = NULL, *function = NULL;
  json_t *times = json_array();
  int code = CUDA(load_module, &module, empty_kernel);
  code = code ? code : CUDA(function, &function, module, "probe_empty");
  for (int i = 0; i < EMPTY_LAUNCHES && !code; i++) {
    g_usleep((gulong)g_random_int_range(SHORTEST_PAUSE_US, LONGEST_PAUSE_US));
    const gint64 start = g_get_monotonic_time();
    code = CUDA(launch, function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    code = code ? code : CUDA(synchronize, );
    if (!code)
      json_array_append_new(times, json_integer(g_get_monotonic_time() - start));
  }
  return json_pack("{ss si so}", "step", "time", "code", code, "us", times);
}

static json_t *answer(KernelProcess *process, const json_t *request) {
  const json_t *job = json_object_get(request, "job");
  if (json_get_flag(request, "time_empty_kernels"))
    return time_empty_kernels();
  if (!job)
    return json_pack("{ss si}", "step", "open", "code",
                     process->in ? CUDA(synchronize, ) : open_context(process));
  g_autofree char *image = NULL;
  if (!g_file_get_contents(json_get_text(request, "file"), &image, NULL, NULL))
    return json_pack("{ss si}", "step", "read", "code", CUDA_NOT_FOUND);
  void *module = NULL;
  const int code = CUDA(load_module, &module, image);
  json_t *reply = code || !strcmp(json_get_text(job, "type"), job_type_names[JOB_MODULE])
                      ? json_pack("{ss si}", "step", "load", "code", code)
                      : run_kernel(process, module, job);
  if (!json_get_integer(reply, "code"))
    CUDA(unload_module, module);
  return reply;
}

int kernel_process_main(char **args) {
  (void)args;
  KernelProcess process = {.margin = MARGIN};
  g_autoptr(Machine) machine = driver_open(&process.device);
  g_autoptr(json_t) greeting = machine_to_json(machine);
  child_say(greeting);
  for (json_t *request; machine->state == GPU_READY && (request = child_hear());) {
    g_autoptr(json_t) reply = answer(&process, request);
    fflush(NULL); // what the kernel printed must arrive before the reply
    child_say(reply);
    json_decref(request);
  }
  return 0;
}

int kernel_process_launch_main(char **args) {
  KernelProcess process = {0};
  g_autoptr(Machine) machine = driver_open(&process.device);
  g_autoptr(json_t) request = json_loads(args[0], 0, NULL);
  g_autoptr(json_t) reply =
      machine->state == GPU_READY && !open_context(&process) ? answer(&process, request) : NULL;
  return !reply || json_get_integer(reply, "code");
}
