// The requests that a kernel process answers, and its replies.
#pragma once

#include "base/child.h"
#include "model/job.h"

typedef enum {
  CALL_OPEN,       // create the context, or check that it still works
  CALL_RUN,        // load a module, and launch its kernel `probe`
  CALL_TIME_EMPTY, // launch empty kernels, to see whether others are using the GPU
} KernelCall;

typedef struct {
  KernelCall call;
  const char *file;   // borrowed
  const char *replay; // the same: the recording to launch in place of `probe`; or NULL
  int launches;       // 0 only loads the module
  LaunchShape shape;
} KernelRequest;

typedef struct {
  enum { FAULT_IN_DRIVER, FAULT_UNREADABLE, FAULT_NO_KERNEL } fault; // if there is a code
  int code;                                                          // CUDA's
  unsigned out[3];     // whether a check failed, what it got, and what it wanted
  double ms;           // of the fastest launch; negative if it was not timed
  int percent_delayed; // of the empty kernels
} KernelReply;

// The request that runs `file` as a kernel or module job says.
KernelRequest kernel_request_for(const Job *job, const char *file, const char *replay);
json_t *kernel_request_to_json(const KernelRequest *request);
KernelRequest kernel_request_from_json(const json_t *json);
json_t *kernel_reply_to_json(const KernelReply *reply);

void kernel_call_send(Child *process, KernelRequest request);

// FALSE if the process ended, or `seconds` passed first.
gboolean kernel_call_receive(Child *process, double seconds, KernelReply *reply);
