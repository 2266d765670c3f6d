#include "engine/gate.h"

#include "search/upgrade.h"
#include "search/verdict_text.h"

static const char *choose_axis(const GPtrArray *probes, GError **error) {
  const char *only = NULL;
  gboolean several = FALSE;
  FOR_EACH (Probe, probe, probes) {
    FOR_EACH (char, axis, probe->uses) {
      if (!strcmp(axis, AXIS_TOOLKIT))
        return AXIS_TOOLKIT;
      several |= only && strcmp(only, axis) != 0;
      only = axis;
    }
  }
  if (several)
    error_set(error, "the probes use several axes; name the version's with --axis");
  return several ? NULL : only;
}

// Any probe that runs on a GPU depends on the driver, without saying so.
static gboolean is_concerned(const Probe *probe, const Variant *variant, const char *axis) {
  return !strcmp(axis, AXIS_DRIVER) ? probe_meets_driver(probe, variant)
                                    : list_has(probe->uses, axis);
}

static void add_item(json_t *gate, const char *member, const ProbeVerdict *answer,
                     const char *version, const char *reason) {
  g_autofree char *conditions = verdict_text_conditions(answer->verdict);
  json_array_append_new(json_object_get(gate, member),
                        json_pack("{so so so so so so}", "probe", json_text(answer->probe),
                                  "variant", json_text(answer->variant), "list",
                                  json_text(answer->list), "version", json_text(version),
                                  "conditions", json_text_or_null(conditions), "reason",
                                  json_text(reason)));
}

// The versions that the sweep took `typed` to mean for one variant.
static GPtrArray *versions_tried(const Sweep *sweep, const ProbeVerdict *answer, const char *axis) {
  GPtrArray *versions = list_new();
  FOR_EACH (Task, task, sweep->plan->tasks)
    if (!strcmp(task->row->probe, answer->probe) && !strcmp(task->row->variant, answer->variant) &&
        *cell_version(task->asked, axis))
      list_add_once(versions, cell_version(task->asked, axis));
  return versions;
}

static void judge_variant(json_t *gate, const Sweep *sweep, const ProbeVerdict *answer,
                          const char *typed) {
  g_autoptr(GPtrArray) versions = versions_tried(sweep, answer, json_get_text(gate, "axis"));
  if (!versions->len) {
    g_autofree char *reason = g_strdup_printf(
        "%s %s, or another version that it needs, is not installed", answer->list, typed);
    add_item(gate, "unknown", answer, NULL, reason);
  }
  FOR_EACH (char, version, versions) {
    g_autofree char *reason = NULL;
    const Outcome outcome = upgrade_outcome(answer->verdict, version, &reason);
    if (outcome == OUTCOME_PASS)
      json_count(gate, "passes", 1);
    else
      add_item(gate, outcome == OUTCOME_FAIL ? "fails" : "unknown", answer, version, reason);
  }
}

static gboolean same_machine(const ProbeVerdict *a, const ProbeVerdict *b) {
  const json_t *conditions = a->verdict->series->conditions,
               *other = b->verdict->series->conditions;
  return !strcmp(a->variant, b->variant) &&
         json_says(conditions, "gpu", json_get_text(other, "gpu")) &&
         json_says(conditions, AXIS_DRIVER, json_get_text(other, AXIS_DRIVER));
}

static gboolean waits(const Line *line) {
  FOR_EACH (Task, task, line->tasks)
    if (task->waiting || !g_strcmp0(task->skip_reason, SKIPPED_WITHOUT_GPU))
      return TRUE;
  return FALSE;
}

// What was tried just now speaks for this machine, and stored trials for the others.
static void judge_probe(json_t *gate, const TrialRunner *runner, const Sweep *sweep,
                        const Probe *probe, const char *typed) {
  const char *axis = json_get_text(gate, "axis");
  g_autoptr(GPtrArray) judged = g_ptr_array_new();
  FOR_EACH (Line, line, sweep->plan->lines)
    if (!strcmp(line->row->probe, probe->name) && !strcmp(line->axis, axis) && !waits(line))
      g_ptr_array_add(judged, line->answer);
  g_autoptr(GPtrArray) stored = verdict_query_loaded(
      runner->db, runner->home, &(VerdictQuery){.axis = axis, .as_written = TRUE}, probe);
  const guint fresh = judged->len;
  FOR_EACH (ProbeVerdict, answer, stored) {
    gboolean covered = FALSE;
    for (guint i = 0; i < fresh; i++)
      covered |= same_machine(answer, judged->pdata[i]);
    if (!covered)
      g_ptr_array_add(judged, answer);
  }
  FOR_EACH (ProbeVerdict, answer, judged)
    judge_variant(gate, sweep, answer, typed);
}

static GPtrArray *concerned_among(const GPtrArray *probes, const char *axis) {
  GPtrArray *concerned = g_ptr_array_new();
  FOR_EACH (Probe, probe, probes) {
    REMOVE_IF(Variant, each, probe->variants, !is_concerned(probe, each, axis));
    if (probe->variants->len)
      g_ptr_array_add(concerned, probe);
  }
  return concerned;
}

json_t *gate_run(TrialRunner *runner, const GPtrArray *probes, const char *axis, const char *typed,
                 const SweepOptions *options, GError **error) {
  axis = axis ? axis : choose_axis(probes, error);
  if (!axis)
    return NULL;
  g_autoptr(GPtrArray) concerned = concerned_among(probes, axis);
  if (!concerned->len) {
    error_set(error, "no probe uses an axis '%s'; `cubisect list probes` shows the probes", axis);
    return NULL;
  }
  g_autoptr(json_t) at = json_pack("{so}", axis, json_text(typed));
  SweepOptions narrowed = *options;
  narrowed.plan.at = at;
  g_autoptr(Catalog) catalog = catalog_new(runner->home);
  g_autoptr(Sweep) sweep = sweep_run(runner, catalog, concerned, &narrowed, error);
  if (!sweep)
    return NULL;
  if (sweep->unreached->len)
    return error_null(error, "%s", (char *)sweep->unreached->pdata[0]);
  g_autoptr(json_t) gate = json_pack("{ss si s[] s[] si}", "axis", axis, "passes", 0, "fails",
                                     "unknown", "packed", (int)sweep->packed);
  FOR_EACH (Probe, probe, concerned)
    judge_probe(gate, runner, sweep, probe, typed);
  return db_check(runner->db, error) ? g_steal_pointer(&gate) : NULL;
}
