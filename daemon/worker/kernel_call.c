#include "worker/kernel_call.h"

// A kernel with a time limit is judged by the best of several launches: the first one is cold.
enum { TIMED_LAUNCHES = 5 };

KernelRequest kernel_request_for(const Job *job, const char *file, const char *replay) {
  KernelRequest request = {.call = CALL_RUN, .file = file, .replay = replay, .shape = job->shape};
  if (job->type == JOB_KERNEL)
    request.launches = job->kernel_ms >= 0 ? TIMED_LAUNCHES : 1;
  return request;
}

json_t *kernel_request_to_json(const KernelRequest *request) {
  json_t *json = json_pack("{si so so si}", "call", request->call, "file", json_text(request->file),
                           "replay", json_text(request->replay), "launches", request->launches);
  launch_shape_write(&request->shape, json);
  return json;
}

KernelRequest kernel_request_from_json(const json_t *json) {
  return (KernelRequest){.call = (KernelCall)json_get_integer(json, "call"),
                         .file = json_get_text(json, "file"),
                         .replay = json_string_value(json_object_get(json, "replay")),
                         .launches = (int)json_get_integer(json, "launches"),
                         .shape = launch_shape_read(json)};
}

#define REPLY_FORMAT "[ii[iii]fi]"

json_t *kernel_reply_to_json(const KernelReply *reply) {
  return json_pack(REPLY_FORMAT, reply->fault, reply->code, reply->out[0], reply->out[1],
                   reply->out[2], reply->ms, reply->percent_delayed);
}

void kernel_call_send(Child *process, KernelRequest request) {
  g_autoptr(json_t) json = kernel_request_to_json(&request);
  child_send(process, json);
}

gboolean kernel_call_receive(Child *process, double seconds, KernelReply *reply) {
  g_autoptr(json_t) json = child_receive(process, seconds);
  return json &&
         json_unpack(json, REPLY_FORMAT, &reply->fault, &reply->code, &reply->out[0],
                     &reply->out[1], &reply->out[2], &reply->ms, &reply->percent_delayed) == 0;
}
