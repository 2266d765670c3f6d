#include "engine/task.h"

#include "build/mixed_toolkit.h"
#include "catalog/axis.h"
#include "catalog/project_git.h"
#include "catalog/releases.h"
#include "engine/skip_reason.h"
#include "probe/flags.h"

// A script is only told of the host compiler, so it can do without one.
static void choose_host(Catalog *catalog, const Probe *probe, const Variant *variant,
                        Toolchain *toolchain) {
  if (!probe->kind->compiled) {
    static const char *const variables[] = {"CUDAHOSTCXX", "NVCC_CCBIN"};
    const char *named = NULL;
    for (size_t i = 0; probe->in_shell && !named && i < G_N_ELEMENTS(variables); i++)
      named = g_getenv(variables[i]);
    if (list_has(probe->uses, AXIS_TOOLKIT))
      toolchain->host = catalog_host_compiler(catalog, named, NULL);
  } else if (build_spec_uses_nvcc(probe)) {
    g_autoptr(GPtrArray) named = flags_values(variant->flags, FLAGS_HOST_COMPILER);
    g_autoptr(GError) error = NULL;
    toolchain->host =
        catalog_host_compiler(catalog, named->len ? named->pdata[named->len - 1] : NULL, &error);
    toolchain->host_problem = error ? g_strdup(error->message) : NULL;
  }
}

gboolean task_complete_toolchain(const TaskContext *context, const Probe *probe,
                                 const Variant *variant, Toolchain *toolchain, GError **error) {
  const int sm = context->machine->sm;
  g_autofree char *own = sm ? g_strdup_printf("sm_%d", sm) : NULL;
  g_autofree char *usual = build_spec_arch(probe, variant, own);
  // A project chooses its own targets, unless the user names one.
  toolchain->arch = probe->kind->has_tree && context->arch
                        ? g_strdup(context->arch)
                        : build_spec_arch(probe, variant, context->arch ? context->arch : own);
  toolchain->arch_asked = strcmp(toolchain->arch, usual) != 0;
  choose_host(context->catalog, probe, variant, toolchain);
  const gboolean knows_gpu = context->arch || own || build_spec_fixes_arch(variant);
  if (!knows_gpu && context->packing && probe->kind->compiled && probe_needs_gpu(probe, variant))
    return error_set(error, "there is no GPU here to build the pack for; add --arch, such as "
                            "--arch sm_90 for an H100");
  return TRUE;
}

// Whether an axis's versions are whole commits of the project itself.
static gboolean is_own_history(const Home *home, const Probe *probe, const char *name,
                               const Install *install) {
  Axis axis;
  return probe->project && axis_open(&axis, home, name, NULL) && axis_has_commits(&axis) &&
         axis_is_cheap(&axis) && !axis_setting(&axis, "include", NULL) &&
         project_git_has_commit(probe->project->root, install->version);
}

// A copy of the toolchain in which the versions of ptxas, the host compiler and the target have
// taken their places.
static Toolchain *with_parts(const Toolchain *given, Catalog *catalog) {
  Toolchain *toolchain = toolchain_copy(given);
  const Install *ptxas = toolchain_part(given, PART_PTXAS, NULL),
                *target = toolchain_part(given, PART_ARCH, NULL);
  const Install *host = toolchain_part(given, PART_HOST_COMPILER, NULL),
                *toolkit = given->roles[ROLE_FRONT_END];
  if (ptxas && toolkit && toolkit->ptxas)
    toolchain_replace(toolchain, ROLES_OF(ROLE_PTXAS),
                      catalog_find(catalog, LIST_NVCC, ptxas->version));
  if (host) {
    g_autoptr(GError) error = NULL;
    toolchain->host = catalog_host_compiler(catalog, host->compiler, &error);
    g_free(toolchain->host_problem);
    toolchain->host_problem = error ? g_strdup(error->message) : NULL;
  }
  if (target) {
    trial_set_text(&toolchain->arch, target->version);
    toolchain->arch_asked = FALSE; // that this toolkit lacks a target is not the target's failure
  }
  return toolchain;
}

// Puts the toolchain's version on one axis into the cell, and its name into `names`.
static void pin(Task *task, const Home *home, const char *axis, GPtrArray *names) {
  const Install *install = toolchain_get(task->toolchain, axis);
  if (!install)
    return;
  cell_pin(task->cell, axis, install->version, install->build);
  list_addf(names, "%s %s", axis_version_list(axis, probe_toolkits(task->spec.probe)),
            install->version);
  if (is_own_history(home, task->spec.probe, axis, install))
    task->spec.commit = install;
  else if (strcmp(axis, AXIS_TOOLKIT) != 0 && install->part <= PART_LIBRARY)
    g_ptr_array_add((GPtrArray *)task->spec.others, (gpointer)install);
  if (!task->skip_reason)
    task->skip_reason = skip_reason_for_version(task->spec.probe, axis, install->version);
}

// The driver is no part of the build or of `cell`, so no compile is ever stored under one.
static void ask_driver(Task *task, Install *compat, const Machine *machine, GPtrArray *names) {
  task->asked = cell_copy(task->cell);
  if (!task_meets_driver(task))
    return;
  task->compat = compat;
  if (compat) {
    cell_pin(task->asked, AXIS_DRIVER, compat->version, compat->build);
    list_addf(names, AXIS_DRIVER " %s", compat->version);
  } else {
    machine_stamp(machine, task->asked);
  }
}

Task *task_new(const Probe *probe, const Variant *variant, const Toolchain *toolchain,
               Install *driver, Row *row, const TaskContext *context, GError **error) {
  const Home *home = catalog_home(context->catalog);
  g_autoptr(Toolchain) whole = with_parts(toolchain, context->catalog);
  const Install *donor = toolchain_donor(toolchain);
  Install *mixed =
      toolchain_donor(whole) ? mixed_toolkit_new(home, whole, donor ? error : NULL) : NULL;
  if (donor && !mixed)
    return NULL;
  Task *task = STRUCT_NEW(Task, .toolchain = toolchain_copy(whole), .mixed = mixed, .row = row,
                          .cell = cell_new(0), .skip_reason = g_strdup(whole->host_problem),
                          .builds = LIST_OF(built_free), .libraries_got = list_new());
  // A target or a host compiler that is an axis is among the cell's versions instead.
  if (!toolchain_part(whole, PART_ARCH, NULL))
    trial_set_text(&task->cell->arch, whole->arch);
  if (whole->host && !toolchain_part(whole, PART_HOST_COMPILER, NULL))
    trial_set_text(&task->cell->host_compiler, whole->host->name);
  task->spec = (BuildSpec){.probe = probe,
                           .variant = variant,
                           .toolkit = mixed ? mixed : whole->roles[ROLE_FRONT_END],
                           .others = g_ptr_array_new(),
                           .toolchain = task->toolchain,
                           .host = whole->host,
                           .has_gpu = context->packing || context->machine->state == GPU_READY,
                           .arch = task->toolchain->arch,
                           .arch_asked = whole->arch_asked};
  if (!task->skip_reason)
    task->skip_reason = skip_reason_for_parts(&task->spec, toolchain_donor(whole) && !mixed);

  g_autoptr(GPtrArray) names = list_new();
  pin(task, home, AXIS_TOOLKIT, names);
  FOR_EACH (char, axis, toolchain->axes)
    pin(task, home, axis, names);
  ask_driver(task, driver, context->machine, names);
  if (donor)
    cell_pin(task->cell, "parts", donor->version, mixed->build);
  if (!task->skip_reason)
    task->skip_reason = skip_reason_for_machine(&task->spec, context->machine, context->packing);
  g_autofree char *versions = list_join(names, ", ");
  task->label = g_strconcat(probe->name, names->len ? " on " : "", versions, NULL);
  return task;
}

void task_free(Task *task) {
  if (!task)
    return;
  task_free(task->baseline);
  toolchain_free(task->toolchain);
  install_free(task->mixed);
  cell_free(task->cell);
  cell_free(task->asked);
  cell_free(task->ran_in);
  UNREF_LISTS((GPtrArray *)task->spec.others, task->builds, task->libraries_got);
  trial_free(task->shown);
  FREE_ALL(task->label, task->skip_reason, task->signature_before, task);
}

void task_set_baseline(Task *task, Task *baseline, const char *axis, const Install *version) {
  const CellBaseline pinned = {axis, version->version, task->spec.probe->slowdown.percent};
  task->is_timed = TRUE;
  task->baseline = baseline;
  cell_set_baseline(task->cell, pinned, version->build);
  cell_set_baseline(task->asked, pinned, version->build);
}

gboolean task_times_compile(const Task *task) {
  return task->is_timed && !probe_runs(task->spec.probe, task->spec.variant);
}

Outcome task_outcome(const Task *task) {
  if (task->shown && !task->waiting)
    return task->shown->outcome;
  return task->left_out ? task->stored : OUTCOME_WAITING;
}

gboolean task_fails_anew(const Task *task) {
  return task->shown && task->shown->outcome == OUTCOME_FAIL && !task->failed_before;
}

gboolean task_runs(const Task *task) {
  return !task->request.build_only && probe_runs(task->spec.probe, task->spec.variant);
}

gboolean task_needs_gpu(const Task *task) {
  return !task->request.build_only && probe_needs_gpu(task->spec.probe, task->spec.variant);
}

gboolean task_meets_driver(const Task *task) {
  return probe_meets_driver(task->spec.probe, task->spec.variant);
}

const Cell *task_cell(const Task *task) {
  if (task->ran_in)
    return task->ran_in;
  return task->compat ? task->asked : task->cell;
}

static void check_version(const Install *install, Trial *trial) {
  const gboolean may_count = outcome_is_evidence(trial->outcome) || trial->kind == KIND_MISSING;
  if (!install || !may_count || install_unchanged(install, trial->outcome != OUTCOME_PASS))
    return;
  trial_set_aside(trial, OUTCOME_ERROR, "%s was removed or replaced during the run",
                  install->prefix);
  g_autofree char *uid = g_uuid_string_random(); // the same compile may count another time
  trial_set_text(&trial->uid, uid);
}

void task_check_versions(const Task *task, Trial *trial) {
  check_version(task->toolchain->roles[ROLE_FRONT_END], trial);
  FOR_EACH (Install, install, task->spec.others)
    check_version(install, trial);
}
