// A step is cached under its tool, its command and the content of the temporary files that it takes
// from earlier steps. The entry holds while every other file that the step read or sought is as it
// was. Its outputs are the temporary files that it made or changed.
//
// Invariants:
// - Only a step that succeeded is stored.
// - No key or stored output holds the path of the temporary directory, which differs each time.
// - Only one thread at a time works on a key. From CUDA 12.8 the front end's output differs from
//   run to run, so two threads that both ran it would share no later step.
#include "build/build_step.h"

#include "base/child.h"
#include "base/digest.h"
#include "build/build_spec.h"
#include "build/cache.h"

void build_step_free(BuildStep *step) { FREE_ALL(step->command, step->tool, step); }

// What the program read is left in `*trace`, for the caller to free.
static char *run_traced(StepSequence *sequence, const GPtrArray *argv, Trace **trace) {
  const double seconds_left = sequence->seconds - sequence->cpu_seconds;
  if (seconds_left <= 0 || !tracing_restart(sequence->work, NULL))
    return NULL;
  g_autoptr(ChildResult) result = child_run(&(ChildSpec){.argv = argv,
                                                         .env = sequence->env,
                                                         .dir = sequence->dir,
                                                         .work = sequence->work,
                                                         .seconds = seconds_left,
                                                         .memory = sequence->memory});
  sequence->cpu_seconds += result->cpu_seconds;
  *trace = trace_read(sequence->work, sequence->dir);
  list_extend(sequence->trace->files, (*trace)->files);
  list_extend(sequence->trace->loaded, (*trace)->loaded);
  sequence->trace->complete &= (*trace)->complete;
  return child_succeeded(result) ? g_steal_pointer(&result->output) : NULL;
}

char *step_sequence_run(StepSequence *sequence, const GPtrArray *argv) {
  g_autoptr(Trace) trace = NULL;
  return run_traced(sequence, argv, &trace);
}

// The host stubs that cicc writes name their own path, in a line marker.
static gboolean names_own_path(const char *path) { return g_str_has_suffix(path, ".stub.c"); }

// The content of a temporary file in a form that does not depend on `work`, or NULL.
static GBytes *read_temporary(const char *path, const char *work) {
  g_autofree char *data = NULL;
  gsize length = 0;
  if (!g_file_get_contents(path, &data, &length, NULL))
    return NULL;
  if (!names_own_path(path))
    return g_bytes_new_take(g_steal_pointer(&data), length);
  char *text = text_replace(data, work, BUILD_WORK);
  return g_bytes_new_take(text, strlen(text));
}

static gboolean restore_temporary(const char *object, const char *path, const char *work) {
  if (!names_own_path(path))
    return files_copy(object, path, NULL);
  g_autofree char *stored = NULL;
  if (!g_file_get_contents(object, &stored, NULL, NULL))
    return FALSE;
  g_autofree char *text = text_replace(stored, BUILD_WORK, work);
  return files_write(path, text, strlen(text), FILES_PLAIN, NULL);
}

// Maps the name of each temporary file to its stamp.
static json_t *list_temporaries(const char *work) {
  json_t *stamps = json_object();
  g_autoptr(GPtrArray) names = files_list(work);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(work, name, NULL);
    g_autofree char *stamp = files_stamp(path);
    if (strcmp(name, TRACE_FILE) != 0)
      json_object_set_new_nocheck(stamps, name, json_text(stamp));
  }
  return stamps;
}

static char *key_of(const BuildStep *step, const StepSequence *sequence, json_t *temporaries) {
  g_autoptr(GPtrArray) parts = list_new();
  list_add(parts, sequence->context);
  list_add(parts, sequence->dir);
  list_add(parts, step->tool);
  g_ptr_array_add(parts, text_replace(step->command, sequence->work, BUILD_WORK));
  FOR_MEMBER (name, stamp, temporaries) {
    g_autofree char *path = g_build_filename(sequence->work, name, NULL);
    const gboolean is_input = step->includes_temporaries || strstr(step->command, path);
    g_autoptr(GBytes) bytes = is_input ? read_temporary(path, sequence->work) : NULL;
    if (!bytes)
      continue;
    list_add(parts, name);
    g_ptr_array_add(parts, digest_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
  }
  return digest_list(parts);
}

static gboolean restore(StepSequence *sequence, const char *key) {
  g_autoptr(json_t) entry = cache_find(sequence->cache, key, sequence->dir);
  if (!entry)
    return FALSE;
  FOR_MEMBER (name, digest, json_object_get(entry, "outputs")) {
    g_autofree char *object = cache_object(sequence->cache, json_string_value(digest));
    g_autofree char *path = g_build_filename(sequence->work, name, NULL);
    if (!object || !restore_temporary(object, path, sequence->work))
      return FALSE;
  }
  g_autofree char *log = text_replace(json_get_text(entry, "log"), BUILD_WORK, sequence->work);
  g_autoptr(GPtrArray) files = list_split(json_get_text(entry, "files"), "\n");
  g_autoptr(GPtrArray) loaded = json_get_list(entry, "loaded");
  g_string_append(sequence->log, log);
  list_extend(sequence->trace->files, files);
  list_extend(sequence->trace->loaded, loaded);
  sequence->cpu_seconds += json_get_number(entry, "seconds");
  return TRUE;
}

// Puts the files that differ from `before` in the cache, and maps their names to their digests.
// NULL if one of them cannot be used in another directory.
static json_t *store_outputs(const StepSequence *sequence, json_t *before) {
  g_autoptr(json_t) after = list_temporaries(sequence->work);
  g_autoptr(json_t) outputs = json_object();
  FOR_MEMBER (name, stamp, after) {
    if (json_equal(stamp, json_object_get(before, name)))
      continue;
    g_autofree char *path = g_build_filename(sequence->work, name, NULL);
    g_autoptr(GBytes) bytes = read_temporary(path, sequence->work);
    gsize size = 0;
    const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    if (!bytes || (size && memmem(data, size, sequence->work, strlen(sequence->work))))
      return NULL;
    g_autofree char *digest = cache_put(sequence->cache, bytes, NULL);
    if (!digest || json_object_set_new(outputs, name, json_text(digest)) != 0)
      return NULL;
  }
  return g_steal_pointer(&outputs);
}

// A statically linked tool leaves no trace, and then nothing is known of what it read. The host
// compiler is a driver for other programs, which always read a header.
static gboolean saw_everything(const BuildStep *step, const Trace *trace) {
  gboolean read_header = FALSE;
  FOR_EACH (char, file, trace->files)
    read_header |= g_str_has_suffix(file, ".h");
  const gboolean is_host_compiler =
      step->stage == COMPILE_STAGE_PREPROCESSOR || step->stage == COMPILE_STAGE_HOST_COMPILER;
  return trace->complete && (is_host_compiler ? read_header : list_has(trace->loaded, step->tool));
}

// `key` is NULL for a step that is not cached.
static gboolean run_and_store(const BuildStep *step, StepSequence *sequence, const char *key,
                              json_t *before) {
  g_autoptr(GPtrArray) argv = list_split("/bin/sh -c", " ");
  list_add(argv, step->command);
  const gint64 start = g_get_real_time();
  const double seconds_before = sequence->cpu_seconds;
  g_autoptr(Trace) trace = NULL;
  g_autofree char *output = run_traced(sequence, argv, &trace);
  if (!output)
    return FALSE;
  g_string_append(sequence->log, output);
  if (!key || !saw_everything(step, trace) || trace_changed_file(trace, sequence->dir, start))
    return TRUE;
  g_autofree char *log = text_replace(output, sequence->work, BUILD_WORK);
  g_autoptr(json_t) entry =
      json_pack("{ss so ss so sf}", "step", compile_stage_names[step->stage], "outputs",
                store_outputs(sequence, before), "log", log, "loaded", json_list(trace->loaded),
                "seconds", sequence->cpu_seconds - seconds_before);
  if (entry)
    cache_store(sequence->cache, key, entry, sequence->dir, trace->files);
  return TRUE;
}

gboolean build_step_run(const BuildStep *step, StepSequence *sequence) {
  if (!step->tool)
    return run_and_store(step, sequence, NULL, NULL);
  g_autoptr(json_t) temporaries = list_temporaries(sequence->work);
  g_autofree char *key = key_of(step, sequence, temporaries);
  cache_claim(key);
  // A damaged entry may have been restored in part. The tool then overwrites those files.
  const gboolean succeeded =
      restore(sequence, key) || run_and_store(step, sequence, key, temporaries);
  cache_release(key);
  return succeeded && sequence->cpu_seconds < sequence->seconds;
}
