// `source = dir`: the versions are the subdirectories of `path`, used where they are.
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "catalog/axis.h"
#include "model/version.h"

static char *path_of(const Axis *axis, const char *name) {
  g_autofree char *root = config_get_path(axis->home->config, axis->name, "path");
  return g_build_filename(root, name, NULL);
}

static char *in_place(const Axis *axis, const char *version) {
  g_autofree char *path = path_of(axis, version);
  return files_is_dir(path) ? files_resolve(path) : NULL;
}

static gboolean list(const Axis *axis, GPtrArray *all, GPtrArray *available, GError **error) {
  if (!axis_setting(axis, "path", error))
    return FALSE;
  g_autofree char *root = path_of(axis, NULL);
  if (!files_is_dir(root))
    return error_set(error,
                     "the axis '%s' is in %s, which is not a directory; correct its path in %s",
                     axis->name, root, config_path(axis->home->config));
  g_autoptr(GPtrArray) names = files_list(root);
  FOR_EACH (char, name, names) {
    g_autofree char *prefix = in_place(axis, name);
    if (prefix && !files_is_litter(name) && g_utf8_validate(name, -1, NULL))
      list_add(all, name);
  }
  list_sort(all, version_compare);
  list_extend(available, all);
  return TRUE;
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  (void)dir;
  return error_set(error, "%s has no version %s", axis->name, version);
}

const AxisSource axis_source_dir = {
    .name = "dir", .is_local = TRUE, .list = list, .install = install, .in_place = in_place};
