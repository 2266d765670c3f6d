#include "engine/jobs.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "build/cache.h"
#include "build/libraries.h"
#include "catalog/axis.h"
#include "model/job.h"
#include "probe/source.h"

#include <glib/gstdio.h>
#include <string.h>

enum { KERNEL_SECONDS = 20, PROGRAM_SECONDS = 300, SANITIZER_SLOWDOWN = 3 };

#define MAIN_FILE "cubisect-probe"
#define CONTROL_FILE "cubisect-control"

static void set_file(json_t *job, const char *name, const char *path) {
  json_object_set_new(json_object_get(job, "files"), name, json_text(path));
}

// Takes `bytes`, which may be NULL after an error.
static gboolean set_content(json_t *job, const char *cache, const char *name, GBytes *bytes,
                            GError **error) {
  g_autoptr(GBytes) content = bytes;
  g_autofree char *digest = content ? cache_put(cache, content, error) : NULL;
  g_autofree char *path = digest ? cache_object(cache, digest) : NULL;
  if (path)
    set_file(job, name, path);
  return path || (digest && error_set(error, "the cache lost a file"));
}

static GBytes *bytes_of(char *text) { return g_bytes_new_take(text, strlen(text)); }

static gboolean add_own_files(json_t *job, const Probe *probe, const char *cache, GError **error) {
  FOR_EACH (char, name, probe->files)
    if (!g_path_is_absolute(name) &&
        !set_content(job, cache, name, source_read(probe, name, error), error))
      return FALSE;
  return probe_unchanged(probe) ||
         error_set(error, "%s was changed during the sweep; sweep again", probe->name);
}

static void add_artifacts(json_t *job, const Built *built) {
  set_file(job, MAIN_FILE, built->probe->artifact);
  set_file(job, CONTROL_FILE, built->control);
}

static json_t *extent(const guint sizes[3]) {
  return json_pack("[iii]", (int)sizes[0], (int)sizes[1], (int)sizes[2]);
}

static gboolean describe_kernel(json_t *job, const Task *task, const char *cache, GError **error) {
  const Probe *probe = task->spec.probe;
  json_object_update_new(
      job, json_pack("{ss ss ss so so si}", "type", job_type_names[probe->kind->job], "main",
                     MAIN_FILE, "control", CONTROL_FILE, "grid", extent(probe->grid), "block",
                     extent(probe->block), "shared", (int)probe->shared));
  if (probe->limits[LIMIT_KERNEL_MS] >= 0)
    json_object_set_new(job, "kernel_ms", json_real(probe->limits[LIMIT_KERNEL_MS]));
  if (task->built) {
    add_artifacts(job, task->built);
    return TRUE;
  }
  // PTX for the driver to compile.
  return set_content(job, cache, MAIN_FILE, bytes_of(g_strdup(probe->source)), error) &&
         set_content(job, cache, CONTROL_FILE,
                     bytes_of(build_spec_control_source(probe, task->spec.variant)), error);
}

static void extend_path(json_t *job, const char *variable, const GPtrArray *dirs) {
  g_autoptr(json_t) more = json_list(dirs);
  json_array_extend(json_object_get(json_object_get(job, "paths"), variable), more);
}

// Sets the command line, and the search paths, which start empty.
static void set_command(json_t *job, GPtrArray *argv, const Probe *probe) {
  list_extend(argv, probe->args);
  json_object_update_new(job, json_pack("{so s{s[]s[]s[]}}", "argv", json_list(argv), "paths",
                                        "PATH", "PYTHONPATH", "LD_LIBRARY_PATH"));
}

// Adds the probe's variables to `env`. Its search paths go after those of the versions under test.
static void set_env(json_t *job, GPtrArray *env, const Probe *probe) {
  FOR_EACH (char, setting, probe->env) {
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    if (!json_object_get(json_object_get(job, "paths"), parts[0])) {
      list_add(env, setting);
      continue;
    }
    text_edit(&parts[1], "\\$\\{?\\w*PATH\\}?(?=:|$)", ""); // as in PATH=/opt/bin:$PATH
    g_autoptr(GPtrArray) dirs = list_split(parts[1], ":");
    extend_path(job, parts[0], dirs);
  }
  json_object_set_new(job, "env", json_list(env));
}

static gboolean describe_program(json_t *job, const Task *task, const char *cache, GError **error) {
  const Probe *probe = task->spec.probe;
  json_object_update_new(
      job, json_pack("{ss ss}", "type", job_type_names[JOB_PROGRAM], "control", CONTROL_FILE));
  g_autoptr(GPtrArray) argv = list_split("./" MAIN_FILE, " ");
  g_autoptr(GPtrArray) env = list_new();
  set_command(job, argv, probe);
  set_env(job, env, probe);
  add_artifacts(job, task->built);
  g_autoptr(GPtrArray) libraries = libraries_needed(task->built->probe->artifact, &task->spec);
  FOR_EACH (char, path, libraries) {
    g_autofree char *name = g_strconcat(JOB_LIBRARIES, strrchr(path, '/'), NULL);
    set_file(job, name, path);
  }
  return !(probe->folder || probe->args->len) || add_own_files(job, probe, cache, error);
}

// Points a script at one version of one axis.
static void expose(json_t *job, GPtrArray *env, const char *axis, const Install *install) {
  g_autofree char *section = axis_section(axis);
  g_autofree char *name = g_strdelimit(g_ascii_strup(section, -1), "-.", '_');
  list_addf(env, "CUBISECT_%s_VERSION=%s", name, install->version);
  list_addf(env, "CUBISECT_%s_PREFIX=%s", name, install->prefix);
  g_autoptr(GPtrArray) programs = list_new();
  g_autoptr(GPtrArray) modules = list_new();
  files_glob(programs, install->prefix, "bin");
  files_glob(modules, install->prefix, "lib/python3*/site-packages");
  if (install->compiler)
    list_addf(env, "CUDA_HOME=%s", install->prefix);
  else
    list_add(modules, install->prefix);
  if (install->companions) {
    list_add(modules, install->companions);
    files_glob(programs, install->companions, "bin");
  }
  if (install->control && !*json_get_text(job, "control"))
    json_object_set_new(job, "control", json_text(install->control));
  extend_path(job, "PATH", programs);
  extend_path(job, "PYTHONPATH", modules);
  extend_path(job, "LD_LIBRARY_PATH", install->libraries);
  // A version is too large to carry in a pack; it must be at the same path where that runs.
  const char *identity_file = install->compiler ? install->compiler : install->prefix;
  GStatBuf info = {0};
  g_stat(identity_file, &info);
  json_object_set_new(json_object_get(job, "needs"), identity_file, json_integer(info.st_size));
}

static gboolean describe_script(json_t *job, const Task *task, const char *cache, GError **error) {
  const Probe *probe = task->spec.probe;
  g_autoptr(GPtrArray) argv = list_new();
  // A shebang that names one Python would bypass the environment that the user chose.
  if (probe->language == LANGUAGE_PYTHON || !g_str_has_prefix(probe->source, "#!"))
    list_add(argv, probe->language == LANGUAGE_PYTHON ? "python3" : "bash");
  list_addf(argv, "./%s", probe->file);
  list_extend(argv, task->spec.variant->flags);
  set_command(job, argv, probe);
  json_object_update_new(job, json_pack("{ss ss? s{}}", "type", job_type_names[JOB_SCRIPT],
                                        "control", probe->control, "needs"));
  g_autoptr(GPtrArray) env = list_new();
  // The toolkit last, so that it does not hide another axis's programs.
  FOR_EACH (char, axis, probe->uses)
    if (strcmp(axis, AXIS_TOOLKIT) != 0 && g_hash_table_contains(task->installs, axis))
      expose(job, env, axis, g_hash_table_lookup(task->installs, axis));
  if (task->spec.toolkit)
    expose(job, env, AXIS_TOOLKIT, task->spec.toolkit);
  if (task->spec.host) {
    list_addf(env, "CUDAHOSTCXX=%s", task->spec.host->path);
    list_addf(env, "NVCC_CCBIN=%s", task->spec.host->path);
    extend_path(job, "LD_LIBRARY_PATH", task->spec.host->libraries);
  }
  set_env(job, env, probe);
  return add_own_files(job, probe, cache, error);
}

static json_t *machine_requirements(const Task *task) {
  json_t *texts = json_array();
  FOR_EACH (Requirement, requirement, task->spec.probe->requirements) {
    g_autofree char *text = requirement_text(requirement);
    if (!strcmp(requirement->subject, "sm") || !strcmp(requirement->subject, AXIS_DRIVER))
      json_array_append_new(texts, json_text(text));
  }
  return texts;
}

json_t *job_for(const Task *task, const char *cache, guint trials, gboolean alone, GError **error) {
  const Probe *probe = task->spec.probe;
  const gboolean launched = probe->kind->launched || probe->kind->job == JOB_MODULE;
  const double seconds = probe->timeout > 0 ? probe->timeout
                         : launched         ? KERNEL_SECONDS
                                            : PROGRAM_SECONDS;
  g_autoptr(json_t) job =
      json_pack("{s{} sb sb si sf ss? so}", "files", "gpu", task_needs_gpu(task), "alone", alone,
                "trials", (int)trials, "seconds", seconds, "symptom", probe->symptom, "requires",
                machine_requirements(task));
  json_object_set_new(
      job, "cell",
      json_pack("[IOs]", (json_int_t)task->row->id, task->cell->builds, task->cell->inputs));
  if (task->sanitizer)
    json_object_update_new(
        job, json_pack("{ss so sf}", "sanitizer", task->sanitizer, "toolkit",
                       json_text(task->spec.toolkit ? task->spec.toolkit->prefix : ""), "seconds",
                       seconds * SANITIZER_SLOWDOWN));
  const gboolean described = launched              ? describe_kernel(job, task, cache, error)
                             : probe->kind->linked ? describe_program(job, task, cache, error)
                                                   : describe_script(job, task, cache, error);
  return described ? g_steal_pointer(&job) : NULL;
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
