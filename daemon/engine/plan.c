#include "engine/plan.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "catalog/releases.h"
#include "engine/driver_choice.h"
#include "engine/skip_reason.h"
#include "model/at_option.h"
#include "probe/flags.h"

#include <string.h>

typedef struct {
  Plan *plan;
  Catalog *catalog;
  const Machine *machine;
  const PlanOptions *options;
  GHashTable *at;                     // axis -> versions as typed
  GHashTable *at_missed, *at_matched; // axis -> why it selected nothing; axes where it did
  GPtrArray *drivers;                 // see driver_choice.h
} Planner;

// One variant being planned.
typedef struct {
  const Planner *planner;
  const Probe *probe;
  const Variant *variant;
  Row *row;
  char *arch;
  gboolean arch_asked;
  const HostCompiler *host;
  char *host_problem;
  GPtrArray *choices; // for each of probe->uses, an array of its Installs
  Task *crossing;     // the task with every axis at its held version
} VariantPlan;

static void line_free(Line *line) {
  if (line)
    g_ptr_array_unref(line->tasks);
  g_free(line);
}

void plan_free(Plan *plan) {
  if (!plan)
    return;
  g_ptr_array_unref(plan->lines);
  g_ptr_array_unref(plan->tasks);
  g_ptr_array_unref(plan->rows);
  g_ptr_array_unref(plan->notes);
  g_free(plan);
}

// The installs of an axis that --at leaves.
static GPtrArray *choices_on(Planner *planner, const Probe *probe, const Variant *variant,
                             const char *axis) {
  if (!strcmp(axis, AXIS_DRIVER))
    return probe_meets_driver(probe, variant) ? g_ptr_array_ref(planner->drivers)
                                              : driver_only_system();
  GPtrArray *choices = g_ptr_array_new();
  const char *list = axis_version_list(axis, probe_toolkits(probe));
  const GPtrArray *installed = catalog_installed(planner->catalog, list);
  const char *typed = g_hash_table_lookup(planner->at, axis);
  g_autoptr(GPtrArray) versions = install_versions(installed);
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) wanted = typed ? catalog_select(catalog_home(planner->catalog), list,
                                                       versions, typed, "installed", &error)
                                      : g_ptr_array_ref(versions);
  if (error) {
    g_hash_table_insert(planner->at_missed, g_strdup(axis), g_strdup(error->message));
    list_add_once(planner->plan->notes, error->message);
    return choices;
  }
  g_hash_table_add(planner->at_matched, g_strdup(axis));
  FOR_EACH (Install, install, installed)
    if (list_has(wanted, install->version))
      g_ptr_array_add(choices, install);
  const guint recent = catalog_is_named(list) ? planner->options->recent : 0;
  if (recent && choices->len > recent)
    g_ptr_array_remove_range(choices, 0, choices->len - recent);
  g_autofree char *note =
      releases_cover(list)
          ? g_strdup_printf("no %s is installed, so its probes are not tried; get some with "
                            "`cubisect fetch %s 12.4..13.0 --from conda` (or pip)",
                            list, list)
          : g_strdup_printf("no version of '%s' is here to try; see `cubisect fetch %s`", list,
                            list);
  // The catalog has already told of an axis that is not configured.
  if (!choices->len &&
      (releases_cover(list) || list_has(config_axes(catalog_home(planner->catalog)->config), axis)))
    list_add_once(planner->plan->notes, note);
  return choices;
}

// Every toolkit has a CCCL of its own, which is the one to hold unless --at names another.
static gboolean is_built_in(const Planner *planner, const Probe *probe, const char *axis) {
  return !strcmp(axis, AXIS_CCCL) && list_has(probe->uses, AXIS_TOOLKIT) &&
         !g_hash_table_contains(planner->at, axis);
}

// The newest that the probe can use; failing that the newest, whose skip will say why.
static Install *fixed_among(const VariantPlan *subject, const char *axis,
                            const GPtrArray *choices) {
  if (!strcmp(axis, AXIS_DRIVER))
    return driver_fixed(choices);
  if (is_built_in(subject->planner, subject->probe, axis))
    return NULL;
  for (guint i = choices->len; i-- > 0;) {
    Install *install = choices->pdata[i];
    g_autofree char *unmet = skip_reason_for_version(subject->probe, axis, install->version);
    if (!unmet && !(subject->host && !host_compiler_fits(subject->host, install->newest_gcc)))
      return install;
  }
  return choices->pdata[choices->len - 1];
}

static void pin(Task *task, const char *axis, Install *install) {
  g_hash_table_insert(task->installs, (gpointer)axis, install);
  cell_pin(task->cell, axis, install->version, install->build);
  if (!strcmp(axis, AXIS_TOOLKIT))
    task->spec.toolkit = install;
  else
    g_ptr_array_add((GPtrArray *)task->spec.others, install);
  if (!task->skip_reason)
    task->skip_reason = skip_reason_for_version(task->spec.probe, axis, install->version);
}

// A driver is no part of the recipe or of the cell, so no compile is ever stored under one.
static void ask_driver(const Planner *planner, Task *task, Install *compat) {
  task->asked = cell_copy(task->cell);
  if (!task_meets_driver(task))
    return;
  task->compat = compat;
  if (compat)
    cell_pin(task->asked, AXIS_DRIVER, compat->version, compat->build);
  else
    machine_stamp(planner->machine, task->asked);
}

// The task with axis number `varied` at `version`, and the others where they are held.
static Task *task_at(Planner *planner, VariantPlan *subject, guint varied, Install *version) {
  const GPtrArray *uses = subject->probe->uses;
  const gboolean crossing =
      version == fixed_among(subject, uses->pdata[varied], subject->choices->pdata[varied]);
  if (crossing && subject->crossing)
    return subject->crossing;
  const gboolean along_driver = !strcmp(uses->pdata[varied], AXIS_DRIVER);
  Task *task = g_new0(Task, 1);
  *task = (Task){.spec = {.probe = subject->probe,
                          .variant = subject->variant,
                          .others = g_ptr_array_new(),
                          .host = subject->host},
                 .row = subject->row,
                 .installs = g_hash_table_new(g_str_hash, g_str_equal),
                 .cell = cell_new(0),
                 .builds = along_driver && !crossing ? g_ptr_array_ref(subject->crossing->builds)
                                                     : LIST_OF(built_free),
                 .skip_reason = g_strdup(subject->host_problem)};
  trial_set_text(&task->cell->arch, subject->arch);
  trial_set_text(&task->cell->host_compiler, subject->host ? subject->host->name : "");
  task->spec.arch = task->cell->arch;
  task->spec.arch_asked = subject->arch_asked;
  for (guint i = 0; i < uses->len; i++) {
    Install *install =
        i == varied ? version : fixed_among(subject, uses->pdata[i], subject->choices->pdata[i]);
    if (install && strcmp(uses->pdata[i], AXIS_DRIVER) != 0)
      pin(task, uses->pdata[i], install);
  }
  ask_driver(planner, task, along_driver ? version : driver_fixed(planner->drivers));
  if (!task->skip_reason)
    task->skip_reason =
        skip_reason_for_machine(&task->spec, planner->machine, planner->options->packing);
  task->label = g_strdup_printf("%s %s", subject->probe->name, version ? version->version : "");
  g_ptr_array_add(planner->plan->tasks, task);
  if (crossing)
    subject->crossing = task;
  return task;
}

// A script is only told of the host compiler, so it can do without one.
static void find_host(Planner *planner, VariantPlan *subject) {
  const Probe *probe = subject->probe;
  const gboolean script = !probe->kind->compiled;
  if (script ? !list_has(probe->uses, AXIS_TOOLKIT) : !build_spec_uses_nvcc(probe))
    return;
  g_autoptr(GPtrArray) named = flags_values(subject->variant->flags, FLAGS_HOST_COMPILER);
  g_autoptr(GError) error = NULL;
  subject->host = catalog_host_compiler(
      planner->catalog, named->len && !script ? named->pdata[named->len - 1] : NULL, &error);
  if (error && !script)
    subject->host_problem = g_strdup(error->message);
}

static gboolean find_arch(const Planner *planner, VariantPlan *subject, GError **error) {
  const Probe *probe = subject->probe;
  const char *given = planner->options->arch;
  g_autofree char *own =
      planner->machine->sm ? g_strdup_printf("sm_%d", planner->machine->sm) : NULL;
  subject->arch = build_spec_arch(probe, subject->variant, given ? given : own);
  g_autofree char *usual = build_spec_arch(probe, subject->variant, own);
  subject->arch_asked = strcmp(subject->arch, usual) != 0;
  return given || own || !planner->options->packing || !probe->kind->compiled ||
         !probe_needs_gpu(probe, subject->variant) || build_spec_fixes_arch(subject->variant) ||
         error_set(error, "there is no GPU here to build the pack for; add --arch, such as "
                          "--arch sm_90 for an H100");
}

static gboolean plan_variant(Planner *planner, const Probe *probe, const Variant *variant,
                             GError **error) {
  g_autoptr(GPtrArray) choices = LIST_OF(g_ptr_array_unref);
  gboolean possible = TRUE;
  FOR_EACH (char, axis, probe->uses) {
    GPtrArray *installs = choices_on(planner, probe, variant, axis);
    g_ptr_array_add(choices, installs);
    possible &= installs->len > 0 || is_built_in(planner, probe, axis);
  }
  if (!possible)
    return TRUE;
  VariantPlan subject = {.planner = planner,
                         .probe = probe,
                         .variant = variant,
                         .row = probe_row_new(probe, variant),
                         .choices = choices};
  g_ptr_array_add(planner->plan->rows, subject.row);
  const gboolean planned = find_arch(planner, &subject, error);
  find_host(planner, &subject);
  for (guint i = 0; planned && i < probe->uses->len; i++) {
    if (!((GPtrArray *)choices->pdata[i])->len)
      continue;
    Line *line = g_new0(Line, 1);
    *line = (Line){.row = subject.row, .axis = probe->uses->pdata[i], .tasks = g_ptr_array_new()};
    g_ptr_array_add(planner->plan->lines, line);
    const GPtrArray *installs = choices->pdata[i];
    if (!strcmp(line->axis, AXIS_DRIVER)) // the held driver's task comes first, to compile for all
      task_at(planner, &subject, i, driver_fixed(installs));
    for (guint n = 0; n < installs->len; n++)
      g_ptr_array_add(line->tasks, task_at(planner, &subject, i, installs->pdata[n]));
  }
  g_free(subject.arch);
  g_free(subject.host_problem);
  return planned;
}

static gboolean check_axes(const Planner *planner, const GPtrArray *probes, GError **error) {
  GHashTableIter iterator;
  gpointer axis = NULL, typed = NULL;
  g_hash_table_iter_init(&iterator, planner->at);
  while (g_hash_table_iter_next(&iterator, &axis, &typed)) {
    gboolean used = !probes->len || !strcmp(axis, AXIS_DRIVER);
    FOR_EACH (Probe, probe, probes)
      used |= list_has(probe->uses, axis);
    if (!used)
      return error_set(error, "--at %s=%s: none of these probes uses an axis '%s'", (char *)axis,
                       (char *)typed, (char *)axis);
  }
  return TRUE;
}

static GPtrArray *drivers_for(const Planner *planner, const GPtrArray *probes, GError **error) {
  const char *typed = g_hash_table_lookup(planner->at, AXIS_DRIVER);
  gboolean wanted = typed != NULL;
  FOR_EACH (Probe, probe, probes)
    wanted |= list_has(probe->uses, AXIS_DRIVER);
  return wanted ? driver_choices(planner->catalog, planner->machine, typed,
                                 planner->options->packing, error)
                : driver_only_system();
}

// nvcc and NVRTC have different versions, so --at toolkit=V need only match one of the two lists.
static gboolean check_at(const Planner *planner, GError **error) {
  GHashTableIter iterator;
  gpointer axis = NULL, message = NULL;
  g_hash_table_iter_init(&iterator, planner->at_missed);
  while (g_hash_table_iter_next(&iterator, &axis, &message))
    if (!g_hash_table_contains(planner->at_matched, axis))
      return error_set(error, "%s", (char *)message);
  return TRUE;
}

Plan *plan_make(const GPtrArray *probes, Catalog *catalog, const Machine *machine,
                const PlanOptions *options, GError **error) {
  Plan *plan = g_new0(Plan, 1);
  *plan = (Plan){.rows = LIST_OF(row_free),
                 .tasks = LIST_OF(task_free),
                 .lines = LIST_OF(line_free),
                 .notes = list_new()};
  g_autoptr(GHashTable) at = at_option_read(options->at, error);
  g_autoptr(GHashTable) missed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr(GHashTable) matched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Planner planner = {plan, catalog, machine, options, at, missed, matched, NULL};
  g_autoptr(GPtrArray) drivers = planner.drivers =
      at && check_axes(&planner, probes, error) ? drivers_for(&planner, probes, error) : NULL;
  gboolean planned = drivers != NULL;
  FOR_EACH (Probe, probe, probes)
    FOR_EACH (Variant, variant, probe->variants)
      planned = planned && plan_variant(&planner, probe, variant, error);
  if (planned && check_at(&planner, error))
    return plan;
  plan_free(plan);
  return NULL;
}
