// Where the toolkit is on trial, or a project is built with it, every other toolkit's files are
// replaced with its own. Where a script is only given some toolkit while another axis varies, it
// keeps whatever CUDA its packages bring, since that may be the very thing that varies.
#include "build/exposure.h"

#include "base/child.h"
#include "catalog/axis.h"
#include "model/trace_file.h"
#include "model/uses.h"

#include <glib/gstdio.h>

// The variables by which build systems and Python packages look for a toolkit.
static const char *const toolkit_variables[] = {"CUDA_HOME",         "CUDA_PATH",
                                                "CUDA_ROOT",         "CUDA_BIN_PATH",
                                                "CUDA_TOOLKIT_ROOT", "CUDAToolkit_ROOT"};

void exposure_add_settings(Job *job, const Probe *probe) {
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

// "CUBISECT_MY_LIB_" for the axis my-lib.
static char *variables_of(const char *axis) {
  g_autofree char *section = axis_section(axis);
  g_autofree char *name = g_strdelimit(g_ascii_strup(section, -1), "-.", '_');
  return g_strconcat("CUBISECT_", name, "_", NULL);
}

// A command that reads the axis's variables has seen its version, even if it opens no file.
G_GNUC_PRINTF(5, 6)
static void require(Job *job, const Probe *probe, const char *axis, const char *fact,
                    const char *format, ...) {
  g_autofree char *variables = variables_of(axis);
  g_autofree char *why = FORMATTED(format);
  if (!probe_mentions(probe, g_intern_string(variables)))
    json_object_set_new(job->must_use, fact, json_text(why));
}

static void name_version(Job *job, const char *axis, const Install *install) {
  g_autofree char *variables = variables_of(axis);
  list_addf(job->env, "%sVERSION=%s", variables, install->version);
  list_addf(job->env, "%sPREFIX=%s", variables, install->prefix);
}

// A version is too large to carry in a pack; it must be at the same path where that runs.
static void need_in_place(Job *job, const Install *install) {
  const char *identity_file = install->compiler ? install->compiler : install->prefix;
  GStatBuf info = {0};
  g_stat(identity_file, &info);
  json_object_set_new(job->needs, identity_file, json_integer(info.st_size));
}

static void add_named(Job *job, const Probe *probe, const char *axis, const Install *install) {
  GPtrArray *programs = job->paths[SEARCH_PROGRAMS], *modules = job->paths[SEARCH_MODULES];
  files_glob(programs, install->prefix, "bin");
  files_glob(modules, install->prefix, "lib/python3*/site-packages");
  list_add(modules, install->prefix);
  if (install->companions) {
    list_add(modules, install->companions);
    files_glob(programs, install->companions, "bin");
  }
  if (install->control && *install->control && !job->control && !probe->kind->has_tree)
    job->control = g_strdup(install->control);
  list_extend(job->paths[SEARCH_LIBRARIES], install->libraries);
  need_in_place(job, install);

  g_autoptr(GPtrArray) contents = files_list(install->prefix);
  g_autofree char *fact = g_strconcat(FACT_BELOW, install->prefix, NULL);
  if (contents->len)
    require(job, probe, axis, fact,
            "it used no file of %s %s, so its passing says nothing of that version", axis,
            install->version);
}

static void add_target(Job *job, const char *arch) {
  g_autofree char *number = text_capture("\\d+", arch, 0);
  const int last = (int)strlen(number) - 1;
  list_addf(job->env, "CUBISECT_ARCH=%s", arch);
  list_addf(job->env, "CUDAARCHS=%s", arch + strlen("sm_"));
  list_addf(job->env, "TORCH_CUDA_ARCH_LIST=%.*s.%s", last, number, arch + strlen("sm_") + last);
}

static void add_part(Job *job, const Probe *probe, const char *axis, const Install *part) {
  g_autofree char *program = part->compiler ? files_resolve(part->compiler) : NULL;
  g_autofree char *fact = NULL;
  if (part->part == PART_ARCH)
    fact = g_strconcat(FACT_TARGET, part->version + strlen("sm_"), NULL);
  else if (program)
    fact = g_strconcat(FACT_BELOW, program, NULL);
  else
    fact = g_strconcat(FACT_OWN, part->library ? part->library->list : AXIS_PTXAS, NULL);
  const char *hint =
      part->part == PART_ARCH ? "; have the build take its target from $CUDAARCHS" : "";
  require(job, probe, axis, fact, "it made no use of %s %s, so its passing says nothing of that%s",
          axis, part->version, hint);
  if (program) {
    list_addf(job->env, "CXX=%s/bin/g++", job->view);
    list_addf(job->env, "CC=%s/bin/gcc", job->view);
  }
  if (part->part != PART_ARCH && !probe->build)
    need_in_place(job, part);
}

static void add_toolkit(Job *job, const BuildSpec *spec) {
  const Install *toolkit = spec->toolkit;
  const Probe *probe = spec->probe;
  const gboolean is_on_trial = !probe->toolkit_assumed || probe->uses->len == 1;
  job->strict = is_on_trial || probe->build || spec->commit;
  name_version(job, AXIS_TOOLKIT, toolkit);
  for (size_t i = 0; i < G_N_ELEMENTS(toolkit_variables); i++)
    list_addf(job->env, "%s=%s", toolkit_variables[i], job->view);
  if (toolkit->ptxas)
    list_addf(job->env, "CUDACXX=%s/bin/nvcc", job->view);
  if (!probe->kind->has_tree) { // a script's toolkit may be a whole conda environment
    files_glob(job->paths[SEARCH_PROGRAMS], toolkit->prefix, "bin");
    files_glob(job->paths[SEARCH_MODULES], toolkit->prefix, "lib/python3*/site-packages");
  }
  if (!probe->build)
    need_in_place(job, toolkit);
  if (is_on_trial)
    require(job, probe, AXIS_TOOLKIT, FACT_TOOLKIT,
            "it used no file of %s %s, so its passing says nothing of that version; if a package "
            "has its own compiler linked in, make that package an axis",
            probe_toolkits(probe), toolkit->version);
}

static void add_redirections(Job *job, const BuildSpec *spec) {
  g_autoptr(GPtrArray) libraries = list_new();
  g_autoptr(GPtrArray) kept = list_new();
  FOR_EACH (Install, other, spec->others) {
    if (other->library)
      list_extend(libraries, other->libraries);
    else
      list_add(kept, other->prefix);
  }
  if (job->tree)
    list_add(kept, job->tree);
  if (job->strict) {
    list_addf(libraries, "%s/lib64", job->view);
    list_addf(job->env, REDIRECT_TOOLKIT_VARIABLE "=%s", job->view);
  }
  child_append_path(job->env, REDIRECT_LIBRARIES_VARIABLE, libraries);
  child_append_path(job->env, REDIRECT_KEEP_VARIABLE, kept);
  if (!toolchain_part(spec->toolchain, PART_PTXAS, NULL) &&
      !(job->strict && spec->toolkit && spec->toolkit->ptxas))
    return;
  list_addf(job->env, REDIRECT_PTXAS_VARIABLE "=%s/bin/ptxas", job->view);
  list_addf(job->env, "TRITON_PTXAS_PATH=%s/bin/ptxas", job->view);
}

static gboolean needs_view(const BuildSpec *spec) {
  FOR_EACH (char, axis, spec->toolchain->axes) {
    const Install *install = toolchain_get(spec->toolchain, axis);
    if (install && install->part && install->part != PART_ARCH)
      return TRUE;
  }
  return spec->toolkit != NULL;
}

gboolean exposure_add_versions(Job *job, const BuildSpec *spec, ToolkitViews *views,
                               GError **error) {
  if (needs_view(spec) && !(job->view = toolkit_view_of(views, spec, error)))
    return FALSE;
  FOR_EACH (char, axis, spec->toolchain->axes) {
    const Install *install = toolchain_get(spec->toolchain, axis);
    if (!install)
      continue;
    name_version(job, axis, install);
    job->other_axes |= !install->part;
    if (install->part)
      add_part(job, spec->probe, axis, install);
    else if (install != spec->commit)
      add_named(job, spec->probe, axis, install);
  }
  // The toolkit last, so that it does not hide another axis's programs.
  if (job->view) {
    list_addf(job->paths[SEARCH_PROGRAMS], "%s/bin", job->view);
    list_addf(job->paths[SEARCH_LIBRARIES], "%s/lib64", job->view);
  }
  if (spec->toolkit)
    add_toolkit(job, spec);
  if (spec->host) {
    list_addf(job->env, "CUDAHOSTCXX=%s", spec->host->path);
    list_addf(job->env, "NVCC_CCBIN=%s", spec->host->path);
    list_extend(job->paths[SEARCH_LIBRARIES], spec->host->libraries);
    list_extend(job->paths[SEARCH_LIBRARIES], spec->host->runtime);
  }
  if (g_str_has_prefix(spec->arch, "sm_"))
    add_target(job, spec->arch);
  add_redirections(job, spec);
  return TRUE;
}
