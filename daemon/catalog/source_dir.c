// `source = dir`: the subdirectories of `path`, used where they are, and the archives beside them.
#include "base/digest_file.h"
#include "base/unpack.h"
#include "catalog/axis.h"

static char *path_of(const Axis *axis, const char *name) {
  g_autofree char *root = config_get_path(axis->home->config, axis->name, "path");
  return g_build_filename(root, name, NULL);
}

static char *in_place(const Axis *axis, const char *version) {
  g_autofree char *path = path_of(axis, version);
  return files_is_dir(path) ? files_resolve(path) : NULL;
}

static char *archive_of(const Axis *axis, const char *version) {
  g_autofree char *root = path_of(axis, NULL);
  g_autoptr(GPtrArray) names = files_list(root);
  FOR_EACH (char, name, names) {
    g_autofree char *stem = unpack_stem(name);
    if (!g_strcmp0(stem, version))
      return path_of(axis, name);
  }
  return NULL;
}

// A link such as "latest" to a build beside it is that build under another name.
static gboolean is_alias(const Axis *axis, const char *name) {
  g_autofree char *real = strpbrk(name, G_CSET_DIGITS) ? NULL : in_place(axis, name);
  g_autofree char *real_name = real ? g_path_get_basename(real) : NULL;
  if (!real || !strcmp(real_name, name) || files_is_litter(real_name))
    return FALSE;
  g_autofree char *sibling = in_place(axis, real_name);
  return !g_strcmp0(sibling, real);
}

static GPtrArray *list(const Axis *axis, G_GNUC_UNUSED GPtrArray *all, GError **error) {
  if (!axis_setting(axis, "path", error))
    return NULL;
  g_autofree char *root = path_of(axis, NULL);
  if (!files_is_dir(root))
    return error_null(error,
                      "the axis '%s' is in %s, which is not a directory; correct its path in %s",
                      axis->name, root, config_path(axis->home->config));
  g_autoptr(GPtrArray) names = files_list(root);
  g_autoptr(GPtrArray) available = list_new();
  FOR_EACH (char, name, names) {
    g_autofree char *prefix = in_place(axis, name);
    g_autofree char *version = prefix ? g_strdup(name) : unpack_stem(name);
    if (version && !files_is_litter(name) && g_utf8_validate(name, -1, NULL) &&
        !is_alias(axis, name))
      list_add_once(available, version);
  }
  axis_sort_builds(axis, available);
  return g_steal_pointer(&available);
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  g_autofree char *path = archive_of(axis, version);
  if (!path)
    return error_set(error, "%s has no version %s", axis->name, version);
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
  g_autoptr(GBytes) archive = file ? g_mapped_file_get_bytes(file) : NULL;
  if (!archive || !unpack_all(archive, dir, error)) {
    g_prefix_error(error, "cannot unpack %s: ", path);
    return FALSE;
  }
  g_autofree char *origin =
      digest_bytes(g_bytes_get_data(archive, NULL), g_bytes_get_size(archive));
  return files_write_note(dir, INSTALL_ORIGIN_NOTE, origin, error);
}

// What was unpacked from an archive that has since been replaced or removed is not that version.
static gboolean adopt(const Axis *axis, Install *version) {
  g_autofree char *prefix = in_place(axis, version->version);
  g_autofree char *path = prefix ? NULL : archive_of(axis, version->version);
  g_autofree char *origin = path ? digest_file(path) : NULL;
  return !files_is_under(version->prefix, axis->home->store) || prefix ||
         install_is_from(version, origin);
}

const Source source_dir = {.name = "dir",
                           .serves = SERVES_NAMED,
                           .is_local = TRUE,
                           .is_ordered_by_name = TRUE,
                           .list = list,
                           .install = install,
                           .in_place = in_place,
                           .adopt = adopt};
