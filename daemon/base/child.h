// Supervised child processes. Each runs under a supervisor (see supervisor.h), so that it stays
// within its caps and none of its descendants outlives it, or us.
#pragma once

#include "base/child_spec.h"
#include "base/json.h"

typedef struct {
  ChildEnd end;
  int code; // exit status or signal
  double seconds, cpu_seconds;
  char *output; // standard output and error as they came, valid UTF-8
} ChildResult;

void child_result_free(ChildResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChildResult, child_result_free)
gboolean child_succeeded(const ChildResult *result);

// How the child ended, in words. The caller frees the text.
char *child_describe(const ChildResult *result);

// Our own executable, and the worker, which provides the supervisor. Set once, before any child
// starts.
void child_set_programs(const char *self, const char *worker);
const char *child_program(void);
const char *child_worker(void);

// The environment every child starts from: a fixed locale, and `dir` as its home and /tmp.
GPtrArray *child_clean_env(const char *dir);

// Adds our own NAME=value to `env` for each of the space-separated names that is set.
void child_pass_env(GPtrArray *env, const char *names);

// The variables by which a process finds the MPS server, and learns its share of the GPU.
#define CHILD_MPS_VARIABLES                                                                        \
  "CUDA_MPS_PIPE_DIRECTORY CUDA_MPS_ACTIVE_THREAD_PERCENTAGE CUDA_MPS_PINNED_DEVICE_MEM_LIMIT"

// The value that a child with `env` would see, or NULL. A later entry replaces an earlier one.
const char *child_env_value(const GPtrArray *env, const char *name);
// Puts `dirs` at the end of the search path that `env` has under `name`.
void child_append_path(GPtrArray *env, const char *name, const GPtrArray *dirs);

// The memory cap for whatever is run: half of the machine's.
guint64 child_most_memory(void);
// Runs a child to its end. Never returns NULL.
ChildResult *child_run(const ChildSpec *spec);

// A child that we talk to, a JSON value a line, over a socket that is its standard input.
typedef struct Child Child;
Child *child_start(const ChildSpec *spec);
void child_send(Child *child, const json_t *message);

// The next message, or NULL if the child ended or `seconds` (0: no cap) passed first.
json_t *child_receive(Child *child, double seconds);

// Waits up to `seconds` for child_receive() to have something to say. The child is left running.
gboolean child_has_spoken(Child *child, double seconds);

// What the child has printed since the last call. The caller frees the text.
char *child_take_output(Child *child);

// Starts to end the child, so that child_finish() need not wait.
void child_dismiss(Child *child);

// Ends the child if it still runs, and frees it.
ChildResult *child_finish(Child *child);

// The child's side of the conversation. child_hear() gives NULL when the parent has gone.
json_t *child_hear(void);
void child_say(const json_t *message);
