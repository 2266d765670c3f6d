#include "engine/jobs.h"

#include "build/cache.h"
#include "build/libraries.h"
#include "catalog/axis.h"
#include "probe/source.h"

#include <glib/gstdio.h>

enum { KERNEL_SECONDS = 20, PROGRAM_SECONDS = 300, SANITIZER_SLOWDOWN = 3 };

#define MAIN_FILE "cubisect-probe"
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

static gboolean describe_kernel(Job *job, const Task *task, const char *cache, GError **error) {
  const Probe *probe = task->spec.probe;
  job->main = g_strdup(MAIN_FILE);
  job->control = g_strdup(CONTROL_FILE);
  job->shape = probe->shape;
  job->kernel_ms = probe->limits[LIMIT_KERNEL_MS];
  if (task->built) {
    add_artifacts(job, task->built);
    return TRUE;
  }
  // PTX for the driver to compile.
  return set_content(job, cache, MAIN_FILE, bytes_of(g_strdup(probe->source)), error) &&
         set_content(job, cache, CONTROL_FILE,
                     bytes_of(build_spec_control_source(probe, task->spec.variant)), error);
}

// Adds the probe's arguments and variables. Its search paths go after those of the versions under
// test.
static void add_settings(Job *job, const Probe *probe) {
  list_extend(job->argv, probe->args);
  FOR_EACH (char, setting, probe->env) {
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    const int path = text_index(parts[0], search_path_names);
    if (path < 0 || strcmp(parts[0], search_path_names[path]) != 0) { // letter case matters here
      list_add(job->env, setting);
      continue;
    }
    text_edit(&parts[1], "\\$\\{?\\w*PATH\\}?(?=:|$)", ""); // as in PATH=/opt/bin:$PATH
    g_autoptr(GPtrArray) dirs = list_split(parts[1], ":");
    list_extend(job->paths[path], dirs);
  }
}

static gboolean describe_program(Job *job, const Task *task, const char *cache, GError **error) {
  const Probe *probe = task->spec.probe;
  job->control = g_strdup(CONTROL_FILE);
  list_add(job->argv, "./" MAIN_FILE);
  add_settings(job, probe);
  add_artifacts(job, task->built);
  g_autoptr(GPtrArray) libraries = libraries_needed(task->built->probe->artifact, &task->spec);
  FOR_EACH (char, path, libraries) {
    g_autofree char *name = g_strconcat(JOB_LIBRARIES, strrchr(path, '/'), NULL);
    set_file(job, name, path);
  }
  return !(probe->folder || probe->args->len) || add_own_files(job, probe, cache, error);
}

// Points a script at one version of one axis.
static void expose(Job *job, const char *axis, const Install *install) {
  g_autofree char *section = axis_section(axis);
  g_autofree char *name = g_strdelimit(g_ascii_strup(section, -1), "-.", '_');
  list_addf(job->env, "CUBISECT_%s_VERSION=%s", name, install->version);
  list_addf(job->env, "CUBISECT_%s_PREFIX=%s", name, install->prefix);
  GPtrArray *programs = job->paths[SEARCH_PROGRAMS], *modules = job->paths[SEARCH_MODULES];
  files_glob(programs, install->prefix, "bin");
  files_glob(modules, install->prefix, "lib/python3*/site-packages");
  if (install->compiler)
    list_addf(job->env, "CUDA_HOME=%s", install->prefix);
  else
    list_add(modules, install->prefix);
  if (install->companions) {
    list_add(modules, install->companions);
    files_glob(programs, install->companions, "bin");
  }
  if (install->control && *install->control && !job->control)
    job->control = g_strdup(install->control);
  list_extend(job->paths[SEARCH_LIBRARIES], install->libraries);
  // A version is too large to carry in a pack; it must be at the same path where that runs.
  const char *identity_file = install->compiler ? install->compiler : install->prefix;
  GStatBuf info = {0};
  g_stat(identity_file, &info);
  json_object_set_new(job->needs, identity_file, json_integer(info.st_size));
}

static gboolean describe_script(Job *job, const Task *task, const char *cache, GError **error) {
  const Probe *probe = task->spec.probe;
  // A shebang that names one Python would bypass the environment that the user chose.
  if (probe->language == LANGUAGE_PYTHON || !g_str_has_prefix(probe->source, "#!"))
    list_add(job->argv, probe->language == LANGUAGE_PYTHON ? "python3" : "bash");
  list_addf(job->argv, "./%s", probe->file);
  list_extend(job->argv, task->spec.variant->flags);
  job->control = g_strdup(probe->control);
  job->other_axes = task->spec.others->len > 0;
  // The toolkit last, so that it does not hide another axis's programs.
  FOR_EACH (char, axis, task->toolchain->axes)
    if (toolchain_get(task->toolchain, axis))
      expose(job, axis, toolchain_get(task->toolchain, axis));
  if (task->spec.toolkit)
    expose(job, AXIS_TOOLKIT, task->spec.toolkit);
  if (task->spec.host) {
    list_addf(job->env, "CUDAHOSTCXX=%s", task->spec.host->path);
    list_addf(job->env, "NVCC_CCBIN=%s", task->spec.host->path);
    list_extend(job->paths[SEARCH_LIBRARIES], task->spec.host->libraries);
  }
  add_settings(job, probe);
  return add_own_files(job, probe, cache, error);
}

static const struct {
  gboolean (*describe)(Job *job, const Task *task, const char *cache, GError **error);
  double usual_seconds;
} job_types[] = {
    [JOB_KERNEL] = {describe_kernel, KERNEL_SECONDS},
    [JOB_MODULE] = {describe_kernel, KERNEL_SECONDS},
    [JOB_PROGRAM] = {describe_program, PROGRAM_SECONDS},
    [JOB_SCRIPT] = {describe_script, PROGRAM_SECONDS},
};

Job *job_for(const Task *task, const char *cache, guint trials, gboolean fresh_process,
             GError **error) {
  const Probe *probe = task->spec.probe;
  g_autoptr(Job) job = job_new(probe->kind->job);
  job->gpu = task_needs_gpu(task);
  job->fresh_process = fresh_process;
  job->trials = trials;
  job->seconds = probe->timeout > 0 ? probe->timeout : job_types[job->type].usual_seconds;
  job->symptom = g_strdup(probe->symptom);
  job->toolkit = task->spec.toolkit ? g_strdup(task->spec.toolkit->prefix) : NULL;
  job->cell = json_pack("[IOs]", (json_int_t)task->row->id, task->cell->builds, task->cell->inputs);
  FOR_EACH (Requirement, requirement, probe->requirements)
    if (requirement_is_of_machine(requirement))
      g_ptr_array_add(job->requirements, requirement_text(requirement));
  if (task->request.sanitizer) {
    job->sanitizer = g_strdup(task->request.sanitizer);

    job->seconds *= SANITIZER_SLOWDOWN;
  }
  return job_types[job->type].describe(job, task, cache, error) ? g_steal_pointer(&job) : NULL;
}

void job_join_build(Trial *trial, const Trial *build) {
  if (!build)
    return;
  g_autofree char *command = g_strconcat(build->command, "\n", trial->command, NULL);
  trial_set_text(&trial->command, command);
  json_object_update_missing(trial->metrics, build->metrics);
  for (size_t i = 0; i < json_array_size(build->loaded); i++)
    json_array_insert(trial->loaded, i, json_array_get(build->loaded, i));
}
