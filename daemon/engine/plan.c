#include "engine/plan.h"

#include "catalog/axis.h"
#include "catalog/releases.h"
#include "engine/driver_choice.h"
#include "engine/skip_reason.h"

typedef struct {
  Plan *plan;
  Catalog *catalog;
  const PlanOptions *options;
  json_t *unmatched;  // axis -> why --at selects nothing on it, or null once it selects something
  GPtrArray *drivers; // see driver_choice.h
} Planner;

struct VariantPlan {
  const Probe *probe;
  const Variant *variant;
  Toolchain *toolchain; // with every axis at its fixed version
  Install *driver;      // the fixed one
  Task *center;         // the task of those two, once it is made; every line has it
};

static void variant_plan_free(VariantPlan *subject) {
  toolchain_free(subject->toolchain);
  g_free(subject);
}

static void line_free(Line *line) {
  if (!line)
    return;
  UNREF_LISTS(line->choices, line->tasks);
  probe_verdict_free(line->answer);
  g_free(line);
}

void plan_free(Plan *plan) {
  if (!plan)
    return;
  UNREF_LISTS(plan->lines, plan->tasks, plan->rows, plan->notes, plan->variants);
  g_free(plan);
}

static const char *typed_for(const Planner *planner, const char *axis) {
  return json_string_value(json_object_get(planner->options->at, axis));
}

static const GPtrArray *axes_of(const Planner *planner, const Probe *probe) {
  return planner->options->axes ? planner->options->axes : probe->uses;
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
  const char *typed = typed_for(planner, axis);
  g_autoptr(GPtrArray) versions = install_versions(installed);
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) wanted = typed ? catalog_select(catalog_home(planner->catalog), list,
                                                       versions, typed, "installed", &error)
                                      : g_ptr_array_ref(versions);
  if (error) {
    if (!json_is_null(json_object_get(planner->unmatched, axis)))
      json_object_set_new(planner->unmatched, axis, json_text(error->message));
    list_add_once(planner->plan->notes, error->message);
    return choices;
  }
  json_object_set_new(planner->unmatched, axis, json_null());
  FOR_EACH (Install, install, installed)
    if (list_has(wanted, install->version))
      g_ptr_array_add(choices, install);
  const guint recent =
      catalog_is_named(catalog_home(planner->catalog), list) ? planner->options->recent : 0;
  if (recent && choices->len > recent)
    g_ptr_array_remove_range(choices, 0, choices->len - recent);
  if (choices->len)
    return choices;
  g_autofree char *note = NULL;
  if (releases_cover(list))
    note = g_strdup_printf("no %s is installed, so its probes are not tried; get some with "
                           "`cubisect fetch %s 12.4..13.0 --from conda`",
                           list, list);
  else if (catalog_has_axis(catalog_home(planner->catalog), axis))
    note =
        g_strdup_printf("no version of '%s' is here to try; see `cubisect fetch %s`", list, list);
  if (note) // else the catalog has already said that the axis is not configured
    list_add_once(planner->plan->notes, note);
  return choices;
}

// Every toolkit has a CCCL and parts of its own, which are the fixed ones unless --at names others.
static gboolean is_built_in(const Planner *planner, const Probe *probe, const char *axis) {
  const gboolean is_part =
      axis_part(catalog_home(planner->catalog), axis_version_list(axis, "")) != PART_NONE;
  const Component *library = is_part ? component_of_list(axis) : NULL;
  const gboolean is_toolkits = is_part ? !library || library->links : !strcmp(axis, AXIS_CCCL);
  return is_toolkits && list_has(axes_of(planner, probe), AXIS_TOOLKIT) &&
         !typed_for(planner, axis);
}

// The newest that the probe can use; failing that the newest, whose skip will say why.
static Install *fixed_among(const VariantPlan *subject, const char *axis,
                            const GPtrArray *choices) {
  const HostCompiler *host = subject->toolchain->host;
  // A ptxas takes only the PTX of its own nvcc or an older one, so there the oldest is held.
  const Probe *probe = subject->probe;
  const gboolean oldest_first =
      !strcmp(axis, AXIS_TOOLKIT) && list_has(probe->uses, AXIS_PTXAS) &&
      (probe->kind->compiled || probe->build || probe_mentions(probe, "nvcc|\\bc?make\\b"));
  for (guint i = choices->len; i-- > 0;) {
    Install *install = choices->pdata[oldest_first ? choices->len - 1 - i : i];
    g_autofree char *unmet = skip_reason_for_version(subject->probe, axis, install->version);
    if (!unmet && (!host || host_compiler_fits(host, install->newest_gcc)))
      return install;
  }
  return choices->pdata[choices->len - 1];
}

static gboolean plan_variant(Planner *planner, const Probe *probe, const Variant *variant,
                             GError **error) {
  Plan *plan = planner->plan;
  const GPtrArray *axes = axes_of(planner, probe);
  g_autoptr(GPtrArray) choices = LIST_OF(g_ptr_array_unref);
  gboolean possible = TRUE;
  FOR_EACH (char, axis, axes) {
    GPtrArray *installs = choices_on(planner, probe, variant, axis);
    g_ptr_array_add(choices, installs);
    possible &= installs->len > 0 || is_built_in(planner, probe, axis);
  }
  if (!possible)
    return TRUE;
  Install *driver = probe_meets_driver(probe, variant) ? driver_fixed(planner->drivers) : NULL;
  VariantPlan *subject = STRUCT_NEW(VariantPlan, probe, variant, toolchain_new(), driver, NULL);
  g_ptr_array_add(plan->variants, subject);
  if (!task_complete_toolchain(&plan->context, probe, variant, subject->toolchain, error))
    return FALSE;
  Row *row = probe_row_new(probe, variant);
  g_ptr_array_add(plan->rows, row);
  for (guint i = 0; i < axes->len; i++) {
    const char *axis = axes->pdata[i];
    GPtrArray *installs = choices->pdata[i];
    if (is_built_in(planner, probe, axis))
      toolchain_set(subject->toolchain, axis, NULL);
    else if (strcmp(axis, AXIS_DRIVER) != 0)
      toolchain_set(subject->toolchain, axis, fixed_among(subject, axis, installs));
    if (installs->len && (!planner->options->along || !strcmp(axis, planner->options->along)))
      g_ptr_array_add(plan->lines, STRUCT_NEW(Line, row, axis, g_ptr_array_ref(installs),
                                              g_ptr_array_new(), subject, NULL, NULL));
  }
  return TRUE;
}

static gboolean any_uses(const Planner *planner, const GPtrArray *probes, const char *axis) {
  FOR_EACH (Probe, probe, probes)
    if (list_has(axes_of(planner, probe), axis))
      return TRUE;
  return FALSE;
}

static gboolean plan_probes(Planner *planner, const GPtrArray *probes, GError **error) {
  const PlanOptions *options = planner->options;
  FOR_MEMBER (axis, text, options->at) {
    if (probes->len && strcmp(axis, AXIS_DRIVER) != 0 && !any_uses(planner, probes, axis))
      return error_set(error, "--at %s=%s: none of these probes uses an axis '%s'", axis,
                       json_string_value(text), axis);
  }
  const char *typed = typed_for(planner, AXIS_DRIVER);
  g_autoptr(GPtrArray) drivers = planner->drivers =
      typed || any_uses(planner, probes, AXIS_DRIVER)
          ? driver_choices(planner->catalog, planner->plan->context.machine, typed,
                           options->packing, error)
          : driver_only_system();
  if (!drivers)
    return FALSE;
  FOR_EACH (Probe, probe, probes)
    FOR_EACH (Variant, variant, probe->variants)
      if ((!options->variant || variant == options->variant) &&
          !plan_variant(planner, probe, variant, error))
        return FALSE;
  // nvcc and NVRTC have different versions, so --at toolkit=V need only match one of the two lists.
  FOR_MEMBER (axis, text, planner->unmatched) {
    if (json_is_string(text))
      return error_set(error, "%s", json_string_value(text));
  }
  return TRUE;
}

Plan *plan_new(const GPtrArray *probes, Catalog *catalog, const Machine *machine,
               const PlanOptions *options, GError **error) {
  g_autoptr(Plan) plan = STRUCT_NEW(Plan, .rows = LIST_OF(row_free), .tasks = LIST_OF(task_free),
                                    .lines = LIST_OF(line_free), .notes = list_new(),
                                    .context = {catalog, machine, options->arch, options->packing},
                                    .variants = LIST_OF(variant_plan_free));
  g_autoptr(json_t) unmatched = json_object();
  Planner planner = {plan, catalog, options, unmatched, NULL};
  return plan_probes(&planner, probes, error) ? g_steal_pointer(&plan) : NULL;
}

const Probe *plan_probe_of_row(const Plan *plan, guint row) {
  return ((VariantPlan *)plan->variants->pdata[row])->probe;
}

gboolean plan_is_timed(const Line *line) {
  return line->variant->probe->slowdown.percent > 0 && strcmp(line->axis, AXIS_DRIVER) != 0;
}

static Task *untimed_task_new(const Plan *plan, const Line *line, Install *choice) {
  const VariantPlan *subject = line->variant;
  g_autoptr(Toolchain) toolchain = toolchain_copy(subject->toolchain);
  Install *driver = subject->driver;
  if (!strcmp(line->axis, AXIS_DRIVER))
    driver = choice;
  else
    toolchain_set(toolchain, line->axis, choice);
  return task_new(subject->probe, subject->variant, toolchain, driver, line->row, &plan->context,
                  NULL);
}

Task *plan_task_new(const Plan *plan, const Line *line, Install *choice) {
  Task *task = untimed_task_new(plan, line, choice);
  Install *baseline = (Install *)line->baseline;
  if (baseline)
    task_set_baseline(task, choice == baseline ? NULL : untimed_task_new(plan, line, baseline),
                      line->axis, baseline);
  else if (task->spec.probe->slowdown.percent > 0 && !task->skip_reason)
    task->skip_reason =
        g_strdup(plan_is_timed(line) ? "no version is installed that can be the baseline; fetch an "
                                       "older one, or bisect with --good"
                                     : NO_SLOWDOWN_OF_DRIVERS);
  return task;
}

static Task *add_task(Plan *plan, const Line *line, Install *choice) {
  VariantPlan *subject = line->variant;
  if (plan_is_timed(line)) { // each line has its own baseline, so lines share no task
    g_ptr_array_add(plan->tasks, plan_task_new(plan, line, choice));
    return plan->tasks->pdata[plan->tasks->len - 1];
  }
  const gboolean along_driver = !strcmp(line->axis, AXIS_DRIVER);
  const Install *fixed =
      along_driver ? subject->driver : toolchain_get(subject->toolchain, line->axis);
  if (choice == fixed && subject->center)
    return subject->center;
  Task *task = plan_task_new(plan, line, choice);
  g_ptr_array_add(plan->tasks, task);
  if (choice == fixed) {
    subject->center = task;
  } else if (along_driver) {
    g_ptr_array_unref(task->builds);
    task->builds = g_ptr_array_ref(subject->center->builds);
  }
  return task;
}

void plan_add_tasks(Plan *plan, Line *line, const GPtrArray *versions) {
  if (!strcmp(line->axis, AXIS_DRIVER)) // the fixed driver's task comes first, to compile for all
    add_task(plan, line, line->variant->driver);
  FOR_EACH (Install, choice, line->choices)
    if (!versions || list_has(versions, choice ? choice->version : plan->context.machine->driver))
      g_ptr_array_add(line->tasks, add_task(plan, line, choice));
}

void plan_remove_tasks(Plan *plan) {
  FOR_EACH (Line, line, plan->lines) {
    g_ptr_array_set_size(line->tasks, 0);
    line->variant->center = NULL;
  }
  g_ptr_array_set_size(plan->tasks, 0);
}
