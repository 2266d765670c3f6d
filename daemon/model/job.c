#include "model/job.h"

static const char *const type_names[] = {"kernel", "module", "program", "script", "project", NULL};
const char *const search_path_names[] = {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", NULL};

static char *read_text(const json_t *json, const char *key) {
  return *json_get_text(json, key) ? g_strdup(json_get_text(json, key)) : NULL;
}

static json_t *read_map(const json_t *json, const char *key) {
  json_t *map = json_object_get(json, key);
  return map ? json_incref(map) : json_object();
}

static Job *job_from_json(const json_t *json) {
  const int type = text_index(json_get_text(json, "type"), type_names);
  Job *job = STRUCT_NEW(
      Job, .type = type < 0 ? JOB_PROGRAM : (JobType)type, .files = read_map(json, "files"),
      .needs = read_map(json, "needs"), .control = read_text(json, "control"),
      .symptom = read_text(json, "symptom"), .requirements = json_get_list(json, "requires"),
      .trials = (guint)json_get_integer(json, "trials"),
      .seconds = json_get_number(json, "seconds"), .gpu = json_get_flag(json, "gpu"),
      .fresh_process = json_get_flag(json, "alone"),
      .try_without_gpu = json_get_flag(json, "try_without_gpu"),
      .sanitizer = read_text(json, "sanitizer"), .toolkit = read_text(json, "toolkit"),
      .other_axes = json_get_flag(json, "other_axes"), .main = read_text(json, "main"),
      .replay = read_text(json, "replay"), .launch_dir = read_text(json, "launch_dir"),
      .shape = launch_shape_read(json),
      .kernel_ms = json_object_get(json, "kernel_ms") ? json_get_number(json, "kernel_ms") : -1,
      .argv = json_get_list(json, "argv"), .env = json_get_list(json, "env"),
      .view = read_text(json, "view"), .strict = json_get_flag(json, "strict"),
      .must_use = read_map(json, "must_use"), .tree = read_text(json, "tree"),
      .copy = read_text(json, "copy"), .original = read_text(json, "original"),
      .builds = json_get_flag(json, "builds"), .in_shell = json_get_flag(json, "in_shell"),
      .cell = json_incref(json_object_get(json, "cell")), .key = read_text(json, "key"),
      .line = (guint)json_get_integer(json, "line"), .edge = json_get_flag(json, "edge"));
  job->slowdown = slowdown_rule_from_json(json_object_get(json, "slowdown"));
  job->passed_with = g_strdup(json_string_value(json_object_get(json, "passed_with")));
  job->baseline_name = read_text(json, "baseline_name");
  if (json_object_get(json, "baseline"))
    job->baseline = job_from_json(json_object_get(json, "baseline"));
  for (SearchPath i = 0; i < SEARCH_PATHS; i++)
    job->paths[i] = json_get_list(json_object_get(json, "paths"), search_path_names[i]);
  return job;
}

json_t *job_to_json(const Job *job) {
  json_t *json =
      json_pack("{ss sO sO* so si sf sb sb sb si sb sb}", "type", type_names[job->type], "files",
                job->files, "cell", job->cell, "requires", json_list(job->requirements), "trials",
                (int)job->trials, "seconds", job->seconds, "gpu", job->gpu, "alone",
                job->fresh_process, "try_without_gpu", job->try_without_gpu, "line", (int)job->line,
                "edge", job->edge, "other_axes", job->other_axes);
  const char *const texts[][2] = {{"control", job->control},
                                  {"symptom", job->symptom},
                                  {"sanitizer", job->sanitizer},
                                  {"toolkit", job->toolkit},
                                  {"main", job->main},
                                  {"key", job->key},
                                  {"view", job->view},
                                  {"tree", job->tree},
                                  {"copy", job->copy},
                                  {"original", job->original},
                                  {"replay", job->replay},
                                  {"launch_dir", job->launch_dir},
                                  {"passed_with", job->passed_with}};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    if (texts[i][1])
      json_object_set_new(json, texts[i][0], json_text(texts[i][1]));
  if (job->kernel_ms >= 0)
    json_object_set_new(json, "kernel_ms", json_real(job->kernel_ms));
  if (job->slowdown.percent > 0)
    json_object_set_new(json, "slowdown", slowdown_rule_to_json(&job->slowdown));
  if (job->baseline)
    json_object_update_new(json, json_pack("{so so}", "baseline", job_to_json(job->baseline),
                                           "baseline_name", json_text(job->baseline_name)));
  if (job->main) {
    launch_shape_write(&job->shape, json);
    return json;
  }
  json_t *paths = json_object();
  for (SearchPath i = 0; i < SEARCH_PATHS; i++)
    json_object_set_new(paths, search_path_names[i], json_list(job->paths[i]));
  json_object_update_new(json,
                         json_pack("{so so so sO sO sb sb sb}", "argv", json_list(job->argv), "env",
                                   json_list(job->env), "paths", paths, "needs", job->needs,
                                   "must_use", job->must_use, "strict", job->strict, "builds",
                                   job->builds, "in_shell", job->in_shell));
  return json;
}

Job *job_new(JobType type) {
  Job *job = job_from_json(NULL);
  job->type = type;
  return job;
}

void job_free(Job *job) {
  if (!job)
    return;
  for (SearchPath i = 0; i < SEARCH_PATHS; i++)
    g_ptr_array_unref(job->paths[i]);
  UNREF_LISTS(job->requirements, job->argv, job->env);
  json_decref(job->files);
  json_decref(job->needs);
  json_decref(job->cell);
  json_decref(job->must_use);
  job_free(job->baseline);
  FREE_ALL(job->slowdown.metric, job->baseline_name, job->view, job->tree, job->copy, job->original,
           job->control, job->symptom, job->sanitizer, job->toolkit, job->main, job->replay,
           job->launch_dir, job->key, job->passed_with, job);
}

LaunchShape launch_shape_read(const json_t *json) {
  LaunchShape shape = {.shared = (guint)json_get_integer(json, "shared")};
  for (size_t i = 0; i < 3; i++) {
    shape.grid[i] = (guint)json_integer_value(json_array_get(json_object_get(json, "grid"), i));
    shape.block[i] = (guint)json_integer_value(json_array_get(json_object_get(json, "block"), i));
  }
  return shape;
}

void launch_shape_write(const LaunchShape *shape, json_t *json) {
  const guint *grid = shape->grid, *block = shape->block;
  json_object_update_new(json,
                         json_pack("{s[iii] s[iii] si}", "grid", grid[0], grid[1], grid[2], "block",
                                   block[0], block[1], block[2], "shared", shape->shared));
}

Batch *batch_new(guint threads) {
  return STRUCT_NEW(Batch, .jobs = LIST_OF(job_free), .threads = threads, .dirs = list_new());
}

void batch_free(Batch *batch) {
  if (!batch)
    return;
  UNREF_LISTS(batch->jobs, batch->dirs);
  machine_free(batch->machine);
  FREE_ALL(batch->pack, batch->compat, batch);
}

json_t *batch_to_json(const Batch *batch) {
  json_t *jobs = json_array();
  FOR_EACH (Job, job, batch->jobs)
    json_array_append_new(jobs, job_to_json(job));
  return json_pack("{so so si ss* so so*}", "jobs", jobs, "dirs", json_list(batch->dirs), "threads",
                   (int)batch->threads, "pack", batch->pack, "set", json_text(batch->compat),
                   "machine", batch->machine ? machine_to_json(batch->machine) : NULL);
}

Batch *batch_from_json(const json_t *json) {
  Batch *batch = batch_new((guint)json_get_integer(json, "threads"));
  batch->pack = read_text(json, "pack");
  FOR_JSON (dir, json, "dirs")
    list_add(batch->dirs, json_string_value(dir));
  batch->compat = read_text(json, "set");
  if (json_object_get(json, "machine"))
    batch->machine = machine_from_json(json_object_get(json, "machine"));
  FOR_JSON (job, json, "jobs") {
    g_ptr_array_add(batch->jobs, job_from_json(job));
  }
  return batch;
}

Batch *batch_load(const char *path, GError **error) {
  json_error_t parsing;
  g_autoptr(json_t) json = json_load_file(path, 0, &parsing);
  if (!json)
    error_set(error, "%s", parsing.text);
  return json ? batch_from_json(json) : NULL;
}

json_t *job_result_to_json(size_t job, const Trial *trial) {
  return json_pack("{sI so}", "job", (json_int_t)job, "trial", trial_to_json(trial));
}

Trial *job_result_from_json(const json_t *json, size_t *job) {
  *job = (size_t)json_get_integer(json, "job");
  return json_is_integer(json_object_get(json, "job"))
             ? trial_from_json(json_object_get(json, "trial"))
             : NULL;
}
