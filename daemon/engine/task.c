#include "engine/task.h"

void task_free(Task *task) {
  if (!task)
    return;
  g_ptr_array_unref((GPtrArray *)task->spec.others);
  g_hash_table_unref(task->installs);
  cell_free(task->cell);
  cell_free(task->asked);
  cell_free(task->ran_in);
  g_free(task->label);
  g_free(task->skip_reason);
  g_free(task->signature_before);
  g_ptr_array_unref(task->builds);
  trial_free(task->shown);
  g_free(task);
}

Outcome task_outcome(const Task *task) {
  return task->shown && !task->waiting ? task->shown->outcome
         : task->left_out              ? task->stored
                                       : OUTCOME_WAITING;
}

gboolean task_runs(const Task *task) {
  return !task->build_only && probe_runs(task->spec.probe, task->spec.variant);
}

gboolean task_needs_gpu(const Task *task) {
  return !task->build_only && probe_needs_gpu(task->spec.probe, task->spec.variant);
}

gboolean task_meets_driver(const Task *task) {
  return probe_meets_driver(task->spec.probe, task->spec.variant);
}

const Cell *task_cell(const Task *task) {
  return task->ran_in ? task->ran_in : task->compat ? task->asked : task->cell;
}

void task_check_versions(const Task *task, Trial *trial) {
  const gboolean may_count = outcome_is_evidence(trial->outcome) || trial->kind == KIND_MISSING;
  g_autoptr(GList) installs = g_hash_table_get_values(task->installs);
  for (const GList *each = installs; each && may_count; each = each->next) {
    const Install *install = each->data;
    if (install_unchanged(install, trial->outcome != OUTCOME_PASS))
      continue;
    trial_set_aside(trial, OUTCOME_ERROR, "%s was removed or replaced during the run",
                    install->prefix);
    g_autofree char *uid = g_uuid_string_random(); // the same compile may count another time
    trial_set_text(&trial->uid, uid);
    return;
  }
}
