#include "engine/jobs.h"

#include "build/cache.h"
#include "build/exposure.h"
#include "build/project_build.h"
#include "build/project_job.h"
#include "probe/project.h"
#include "probe/source.h"

enum { KERNEL_SECONDS = 20, PROGRAM_SECONDS = 300, PROJECT_SECONDS = 3600, SANITIZER_SLOWDOWN = 3 };

#define MAIN_FILE "cubisect-probe"
#define RECORDING_FILE "cubisect-recording"
#define CONTROL_FILE "cubisect-control"

static void set_file(Job *job, const char *name, const char *path) {
  json_object_set_new(job->files, name, json_text(path));
}

// Takes `bytes`, which may be NULL after an error.
static gboolean set_content(Job *job, const char *cache, const char *name, GBytes *bytes,
                            GError **error) {
  g_autoptr(GBytes) content = bytes;
  g_autofree char *digest = content ? cache_put(cache, content, error) : NULL;
  g_autofree char *path = digest ? cache_object(cache, digest) : NULL;
  if (path)
    set_file(job, name, path);
  return path || (digest && error_set(error, "the cache lost a file"));
}

static GBytes *bytes_of(char *text) { return g_bytes_new_take(text, strlen(text)); }

static gboolean add_own_files(Job *job, const Probe *probe, const char *cache, GError **error) {
  FOR_EACH (char, name, probe->files)
    if (!g_path_is_absolute(name) &&
        !set_content(job, cache, name, source_read(probe, name, error), error))
      return FALSE;
  return probe_unchanged(probe) ||
         error_set(error, "%s was changed during the sweep; sweep again", probe->name);
}

static void add_artifacts(Job *job, const Built *built) {
  set_file(job, MAIN_FILE, built->probe->artifact);
  set_file(job, CONTROL_FILE, built->control);
}

static gboolean describe_kernel(Job *job, const Task *task, Builder *builder, GError **error) {
  const Probe *probe = task->spec.probe;
  job->main = g_strdup(MAIN_FILE);
  job->control = g_strdup(CONTROL_FILE);
  job->shape = probe->shape;
  job->kernel_ms = probe->limits[LIMIT_KERNEL_MS];
  if (task->built) {
    add_artifacts(job, task->built);
    job->replay = probe->replay ? g_strdup(RECORDING_FILE) : NULL;
    return !probe->replay || set_content(job, builder_cache(builder), RECORDING_FILE,
                                         source_read(probe, probe->replay, error), error);
  }
  // PTX for the driver to compile.
  return set_content(job, builder_cache(builder), MAIN_FILE, bytes_of(g_strdup(probe->source)),
                     error) &&
         set_content(job, builder_cache(builder), CONTROL_FILE,
                     bytes_of(build_spec_control_source(probe, task->spec.variant)), error);
}

static void add_libraries(Job *job, const GPtrArray *libraries) {
  FOR_EACH (char, path, libraries) {
    g_autofree char *name = g_strconcat(JOB_LIBRARIES, strrchr(path, '/'), NULL);
    g_autofree char *real = files_resolve(path); // so that a pack holds each file once
    set_file(job, name, real ? real : path);
  }
}

static gboolean describe_program(Job *job, const Task *task, Builder *builder, GError **error) {
  const Probe *probe = task->spec.probe;
  job->control = g_strdup(CONTROL_FILE);
  list_add(job->argv, "./" MAIN_FILE);
  exposure_add_settings(job, probe);
  add_artifacts(job, task->built);
  add_libraries(job, task->built->probe->libraries);
  return !(probe->folder || probe->args->len) ||
         add_own_files(job, probe, builder_cache(builder), error);
}

static gboolean describe_script(Job *job, const Task *task, Builder *builder, GError **error) {
  const Probe *probe = task->spec.probe;
  // A shebang that names one Python would bypass the environment that the user chose.
  if (probe->language == LANGUAGE_PYTHON || !g_str_has_prefix(probe->source, "#!"))
    list_add(job->argv, probe->language == LANGUAGE_PYTHON ? "python3" : "bash");
  g_autoptr(GPtrArray) runner = list_split(probe->is_pytest_file ? PROBE_PYTEST : "", " ");
  list_extend(job->argv, runner);
  list_addf(job->argv, "./%s", probe->file);
  list_extend(job->argv, task->spec.variant->flags);
  job->control = g_strdup(probe->control);
  if (!exposure_add_versions(job, &task->spec, builder_views(builder), error))
    return FALSE;
  exposure_add_settings(job, probe);
  return add_own_files(job, probe, builder_cache(builder), error);
}

static gboolean describe_project(Job *job, const Task *task, Builder *builder, GError **error) {
  g_autofree char *command = project_command(task->spec.probe);
  if (!project_job_describe(job, &task->spec, command, builder_cache(builder),
                            builder_views(builder), error))
    return FALSE;
  g_autoptr(GPtrArray) libraries = project_build_libraries(job->tree, job->view, &task->spec);
  add_libraries(job, libraries);
  if (task->built->control) {
    job->control = g_strdup(CONTROL_FILE);
    set_file(job, CONTROL_FILE, task->built->control);
  }
  return TRUE;
}

static const struct {
  gboolean (*describe)(Job *job, const Task *task, Builder *builder, GError **error);
  double usual_seconds;
} job_types[] = {
    [JOB_KERNEL] = {describe_kernel, KERNEL_SECONDS},
    [JOB_MODULE] = {describe_kernel, KERNEL_SECONDS},
    [JOB_PROGRAM] = {describe_program, PROGRAM_SECONDS},
    [JOB_SCRIPT] = {describe_script, PROGRAM_SECONDS},
    [JOB_PROJECT] = {describe_project, PROJECT_SECONDS},
};

static Job *untimed_job_for(const Task *task, Builder *builder, guint trials,
                            gboolean fresh_process, GError **error) {
  const Probe *probe = task->spec.probe;
  g_autoptr(Job) job = job_new(probe->kind->job);
  job->gpu = task_needs_gpu(task);
  job->fresh_process = fresh_process;
  job->trials = trials;
  job->seconds = probe->timeout > 0 ? probe->timeout : job_types[job->type].usual_seconds;
  job->symptom = g_strdup(probe->symptom);
  job->launch_dir = g_strdup(task->request.launch_dir);
  job->toolkit = task->spec.toolkit ? g_strdup(task->spec.toolkit->prefix) : NULL;
  job->cell = json_pack("[IOs]", (json_int_t)task->row->id, task->cell->builds, task->cell->inputs);
  FOR_EACH (Requirement, requirement, probe->requirements)
    if (requirement_is_of_machine(requirement))
      g_ptr_array_add(job->requirements, requirement_text(requirement));
  if (task->request.sanitizer) {
    job->sanitizer = g_strdup(task->request.sanitizer);

    job->seconds *= SANITIZER_SLOWDOWN;
  }
  return job_types[job->type].describe(job, task, builder, error) ? g_steal_pointer(&job) : NULL;
}

static void set_rule(Job *job, const SlowdownRule *rule) {
  job->slowdown = (SlowdownRule){rule->percent, g_strdup(rule->metric), rule->better};
  if (job->main && job->kernel_ms < 0) // a kernel with a limit is launched several times, and timed
    job->kernel_ms = G_MAXFLOAT;
}

Job *job_for(const Task *task, Builder *builder, guint trials, gboolean fresh_process,
             GError **error) {
  g_autoptr(Job) job = untimed_job_for(task, builder, trials, fresh_process, error);
  if (job && task->is_timed)
    set_rule(job, &task->spec.probe->slowdown);
  if (job && task->baseline) {
    job->baseline = untimed_job_for(task->baseline, builder, 1, FALSE, error);
    if (!job->baseline)
      return NULL;
    set_rule(job->baseline, &job->slowdown);
    job->baseline_name = g_strdup(cell_baseline(task->cell).version);
  }
  return g_steal_pointer(&job);
}

void job_join_build(Trial *trial, const Trial *build) {
  if (!build || !*build->command)
    return;
  g_autofree char *command = g_strconcat(build->command, "\n", trial->command, NULL);
  trial_set_text(&trial->command, command);
  json_object_update_missing(trial->metrics, build->metrics);
  g_autoptr(GPtrArray) loaded = list_new();
  const json_t *const lists[] = {build->loaded, trial->loaded};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (size_t n = 0; n < json_array_size(lists[i]); n++)
      if (json_is_string(json_array_get(lists[i], n)))
        list_add_once(loaded, json_string_value(json_array_get(lists[i], n)));
  json_decref(trial->loaded);
  trial->loaded = json_list(loaded);
}
