#include "catalog/source_dir.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "catalog/install.h"
#include "model/version.h"

static char *root_of(const Config *config, const char *axis) {
  const char *source = config_get(config, axis, "source");
  return source && !g_ascii_strcasecmp(source, "dir") ? config_get_path(config, axis, "path")
                                                      : NULL;
}

GPtrArray *source_dir_versions(const Config *config, const char *axis) {
  g_autofree char *root = root_of(config, axis);
  g_autoptr(GPtrArray) names = root ? files_list(root) : list_new();
  GPtrArray *versions = list_new();
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(root, name, NULL);
    if (files_is_dir(path) && !files_is_litter(name) && g_utf8_validate(name, -1, NULL))
      list_add(versions, name);
  }
  list_sort(versions, version_compare);
  return versions;
}

// A directory that is rebuilt in place is another build of that version.
static char *digest_tree(const char *dir) {
  g_autoptr(GPtrArray) names = files_walk(dir);
  g_autoptr(GPtrArray) parts = list_new();
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *digest = digest_file(path);
    list_addf(parts, "%s %s", digest ? digest : "unreadable", name);
  }
  return digest_list(parts);
}

static Install *describe(const char *prefix, const char *version, const char *include) {
  Install *install = install_new(prefix);
  install->version = g_strdup(version);
  install->origin = g_strdup("found");
  install->build = digest_tree(prefix);
  g_autoptr(GPtrArray) named = list_split(include, " \t");
  FOR_EACH (char, dir, named)
    g_ptr_array_add(install->includes, g_canonicalize_filename(dir, prefix));
  if (!include)
    files_glob(install->includes, prefix, "include");
  if (!install->includes->len)
    list_add(install->includes, prefix);
  files_glob(install->libraries, prefix, "{lib,lib64}");
  return install;
}

gboolean source_dir_installs(const Config *config, const char *axis, GPtrArray *installs,
                             GError **error) {
  g_autofree char *root = root_of(config, axis);
  if (!root)
    return error_set(error,
                     "the axis '%s' needs a section [axis %s] with 'source = dir' and "
                     "'path = DIRECTORY' in %s",
                     axis, axis, config_path(config));
  if (!files_is_dir(root))
    return error_set(error,
                     "the axis '%s' is in %s, which is not a directory; correct its path "
                     "in %s",
                     axis, root, config_path(config));
  g_autoptr(GPtrArray) versions = source_dir_versions(config, axis);
  FOR_EACH (char, version, versions) {
    g_autofree char *path = g_build_filename(root, version, NULL);
    g_autofree char *prefix = files_resolve(path);
    g_ptr_array_add(installs,
                    describe(prefix ? prefix : path, version, config_get(config, axis, "include")));
  }
  return TRUE;
}
