#include "build/project_job.h"

#include "base/child.h"
#include "base/digest.h"
#include "build/exposure.h"
#include "build/one_file.h"
#include "model/job_env.h"
#include "model/trace_file.h"
#include "probe/project.h"

gboolean project_job_installs_packages(const Probe *probe) {
  return text_matches("\\b(pip3?|setup\\.py|uv)\\b", probe->source);
}

// A build system does not notice a change of its environment, so each has a tree of its own. The
// name is long, which leaves room to move the tree (see worker/relocate.c).
static char *tree_of(const BuildSpec *spec, const char *cache) {
  const Probe *probe = spec->probe;
  g_autoptr(GPtrArray) parts = list_copy(probe->env);
  list_add(parts, probe->project->root);
  g_ptr_array_add(parts, probe->build ? g_strdup(probe->build) : project_command(probe));
  g_ptr_array_add(parts, probe->in_shell ? job_env_shell_digest()
                                         : g_strdup(g_getenv("PATH") ? g_getenv("PATH") : ""));
  list_addf(parts, "%s %s %d", spec->arch, spec->host ? spec->host->name : "",
            project_job_installs_packages(probe));
  if (spec->wrapper_dir)
    list_add(parts, spec->wrapper_dir);
  else if (probe->only_file)
    list_add(parts, probe->only_file);
  if (spec->toolkit)
    list_addf(parts, "%s %s", spec->toolkit->build, spec->toolkit->prefix);
  FOR_EACH (char, axis, spec->toolchain->axes) {
    const Install *install = toolchain_get(spec->toolchain, axis);
    if (install)
      list_addf(parts, "%s %s %s", axis, install->build, install->prefix);
  }
  g_autofree char *key = digest_list(parts);
  g_autofree char *real = files_resolve(cache); // a trace has real paths
  return g_build_filename(real ? real : cache, "trees", key, NULL);
}

void project_job_wrap_compilers(Job *job) {
  const char *libraries = g_getenv("LD_LIBRARY_PATH");
  list_addf(job->env, WRAPPER_VARIABLE "=%s", child_program());
  if (libraries)
    list_addf(job->env, WRAPPER_LIBRARIES_VARIABLE "=LD_LIBRARY_PATH=%s", libraries);
}

gboolean project_job_describe(Job *job, const BuildSpec *spec, const char *command,
                              const char *cache, ToolkitViews *views, GError **error) {
  const Probe *probe = spec->probe;
  g_autofree char *name = g_path_get_basename(probe->project->root);
  job->tree = tree_of(spec, cache);
  job->copy = g_build_filename(job->tree, "work", name, NULL);
  job->original = g_strdup(probe->project->root);
  job->in_shell = probe->in_shell;
  job->builds = !probe->build;
  list_add(job->argv, "bash");
  list_add(job->argv, "-c");
  g_ptr_array_add(job->argv, job_env_in_copy(job, command));
  if (project_job_installs_packages(probe)) {
    list_addf(job->env, "VIRTUAL_ENV=%s/" PROJECT_PYTHON_ENV, job->tree);
    list_addf(job->paths[SEARCH_PROGRAMS], "%s/" PROJECT_PYTHON_ENV "/bin", job->tree);
    list_addf(job->paths[SEARCH_MODULES], "%s/" PROJECT_PYTHON_ENV "/packages", job->tree);
  }
  g_autofree char *own_dir = probe->only_file ? one_file_wrapper_dir(job) : NULL;
  const char *wrapper_dir = spec->wrapper_dir ? spec->wrapper_dir : own_dir;
  if (wrapper_dir) {
    project_job_wrap_compilers(job);
    list_addf(job->env, WRAPPER_DIR_VARIABLE "=%s", wrapper_dir);
  }
  if (!exposure_add_versions(job, spec, views, error))
    return FALSE;
  exposure_add_settings(job, probe);
  return TRUE;
}
