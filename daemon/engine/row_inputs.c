#include "engine/row_inputs.h"

#include "db/inputs.h"
#include "db/rows.h"
#include "model/job_env.h"

void row_inputs_save_row(Db *db, Row *row, const Probe *probe, gint64 run) {
  rows_save(db, row, run);
  if (probe->kind->compiled)
    return;
  g_autofree char *shell = probe->in_shell ? job_env_shell_digest() : NULL;
  g_autofree char *settings = g_strconcat(row->toolkits, " ", shell, NULL);
  inputs_refresh(db, row, settings, run);
}

// A toolkit that was found may have had a library replaced, which its build does not cover.
static gboolean is_of_version(const Install *install, const char *path) {
  if (!install || !*install->prefix || component_of_file(path))
    return FALSE;
  return files_is_under(path, install->prefix) && !text_matches("^/usr(/local)?$", install->prefix);
}

static gboolean is_input(const Home *home, const Task *task, const char *path) {
  const ProjectTree *project = task->spec.probe->project;
  if (files_is_under(path, home->store) || files_is_under(path, home->cache))
    return FALSE;
  // The project's code is in the row already, and the rest of what is not copied was built.
  if (project && files_is_under(path, project->root) && path[strlen(project->root)]) {
    const TreeEntry *entry =
        g_hash_table_lookup(project->by_name, path + strlen(project->root) + 1);
    return entry ? entry->type == ENTRY_OTHER
                 : strstr(path, "-packages/") && !strstr(path, "/__pycache__/");
  }
  gboolean is_versions = FALSE;
  for (Role role = 0; role < ROLE_COUNT; role++)
    is_versions |= is_of_version(task->toolchain->roles[role], path);
  FOR_EACH (char, axis, task->toolchain->axes) {
    const Install *install = toolchain_get(task->toolchain, axis);
    is_versions |= install && (install->part ? is_of_version(install, path)
                                             : files_is_under(path, install->prefix));
  }
  return !is_versions;
}

void row_inputs_note(Db *db, const Home *home, const Task *task, Trial *trial) {
  g_autoptr(json_t) read = g_steal_pointer(&trial->read);
  g_autoptr(GPtrArray) package_dirs = list_new();
  for (size_t i = 0; i < json_array_size(read); i++) {
    const char *path = json_string_value(json_array_get(read, i));
    if (!path || !is_input(home, task, path))
      continue;
    inputs_add(db, task->row, path);
    // A package that was missing has no file that the trial could have read.
    const char *end = strstr(path, "-packages/");
    g_autofree char *dir = end ? g_strndup(path, (gsize)(end - path) + strlen("-packages")) : NULL;
    if (dir)
      list_add_once(package_dirs, dir);
  }
  FOR_EACH (char, dir, package_dirs)
    inputs_add(db, task->row, dir);
}
