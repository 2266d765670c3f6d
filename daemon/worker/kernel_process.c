#include "worker/kernel_process.h"

#include "replay/replay.h"
#include "worker/driver.h"
#include "worker/kernel_call.h"

#include <stdio.h>

enum { WORDS = 4096, ATTRIBUTE_DYNAMIC_SHARED = 8, MARGIN = 1 << 21 };
enum { EMPTY_LAUNCHES = 60, SHORTEST_PAUSE_US = 1000, LONGEST_PAUSE_US = 5000, DELAYED_US = 250 };

// So old that every driver compiles it for every GPU.
static const char empty_kernel[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry probe_empty() { ret; }\n";

typedef struct {
  int device;
  size_t margin; // around each buffer, so that a kernel that overruns it harms nothing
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

static int launch(KernelProcess *process, void *function, const LaunchShape *shape, unsigned out[3],
                  float *ms) {
  void *params[] = {&process->out, &process->in};
  int code = reset_buffers(process);
  if (!code && shape->shared)
    code = CUDA(set_attribute, function, ATTRIBUTE_DYNAMIC_SHARED, (int)shape->shared);
  if (!code && process->stop)
    code = CUDA(record_event, process->start, NULL);
  if (!code)
    code = CUDA(launch, function, shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0],
                shape->block[1], shape->block[2], shape->shared, NULL, params, NULL);
  if (!code && process->stop)
    code = CUDA(record_event, process->stop, NULL);
  code = code ? code : CUDA(synchronize, );
  code = code ? code : CUDA(download, out, process->out, 3 * sizeof *out);
  return code || !process->stop ? code : CUDA(elapsed, ms, process->start, process->stop);
}

static void run_kernel(KernelProcess *process, void *module, const KernelRequest *request,
                       KernelReply *reply) {
  void *function = NULL;
  reply->code = CUDA(function, &function, module, "probe");
  if (reply->code == CUDA_NOT_FOUND)
    reply->fault = FAULT_NO_KERNEL;
  for (int i = 0; i < request->launches && !reply->code && !reply->out[0]; i++) {
    float ms = -1;
    reply->code = launch(process, function, &request->shape, reply->out, &ms);
    reply->ms = i ? MIN(reply->ms, ms) : ms;
  }
}

static KernelReply run_replay(void *module, const char *image, size_t size, const char *path) {
  Recording *recording = recording_read(path);
  if (!recording)
    return (KernelReply){.fault = FAULT_UNREADABLE, .code = CUDA_NOT_FOUND};
  const ReplayResult result = replay_run(recording, module, image, size);
  recording_free(recording);
  return (KernelReply){.fault = result.has_kernel ? FAULT_IN_DRIVER : FAULT_NO_KERNEL,
                       .code = result.code,
                       .out = {result.is_wrong, result.got, result.wanted},
                       .ms = -1};
}

// The pauses give the GPU to anyone else who wants it. They vary, so as not to keep step with its
// turns.
static KernelReply time_empty_kernels(void) {
  void *module = NULL, *function = NULL;
  int timed = 0, delayed = 0;
  int code = CUDA(load_module, &module, empty_kernel);
  code = code ? code : CUDA(function, &function, module, "probe_empty");
  while (timed < EMPTY_LAUNCHES && !code) {
    g_usleep((gulong)g_random_int_range(SHORTEST_PAUSE_US, LONGEST_PAUSE_US));
    const gint64 start = g_get_monotonic_time();
    code = CUDA(launch, function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    code = code ? code : CUDA(synchronize, );
    timed += !code;
    delayed += !code && g_get_monotonic_time() - start > DELAYED_US;
  }
  return (KernelReply){.code = code, .percent_delayed = 100 * delayed / MAX(timed, 1)};
}

static KernelReply answer(KernelProcess *process, const json_t *message) {
  const KernelRequest request = kernel_request_from_json(message);
  if (request.call == CALL_TIME_EMPTY)
    return time_empty_kernels();
  if (request.call == CALL_OPEN)
    return (KernelReply){.code = process->in ? CUDA(synchronize, ) : open_context(process)};
  g_autofree char *image = NULL;
  gsize size = 0;
  if (!g_file_get_contents(request.file, &image, &size, NULL))
    return (KernelReply){.fault = FAULT_UNREADABLE, .code = CUDA_NOT_FOUND};
  void *module = NULL;
  KernelReply reply = {.code = CUDA(load_module, &module, image), .ms = -1};
  if (!reply.code && request.replay)
    reply = run_replay(module, image, size, request.replay);
  else if (!reply.code && request.launches)
    run_kernel(process, module, &request, &reply);
  if (!reply.code)
    CUDA(unload_module, module);
  return reply;
}

int kernel_process_main(G_GNUC_UNUSED char **args) {
  KernelProcess process = {.margin = MARGIN};
  g_autoptr(Machine) machine = driver_open(&process.device);
  g_autoptr(json_t) greeting = machine_to_json(machine);
  child_say(greeting);
  for (json_t *request; machine->state == GPU_READY && (request = child_hear());) {
    const KernelReply reply = answer(&process, request);
    g_autoptr(json_t) message = kernel_reply_to_json(&reply);
    fflush(NULL); // what the kernel printed must arrive before the reply
    child_say(message);
    json_decref(request);
  }
  return 0;
}

int kernel_process_launch_main(char **args) {
  KernelProcess process = {0};
  g_autoptr(Machine) machine = driver_open(&process.device);
  g_autoptr(json_t) request = json_loads(args[0], 0, NULL);
  return machine->state != GPU_READY || open_context(&process) || answer(&process, request).code;
}
