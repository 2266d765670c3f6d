#include "catalog/package.h"

#include "base/digest.h"
#include "base/wait.h"
#include "catalog/store.h"

#include <errno.h>
#include <fcntl.h>

#define COMPANIONS ".companions"      // hidden, so that it is not taken for a version
#define RESOLVED ".cubisect-resolved" // written last

const char *package_name(const Axis *axis) {
  const char *name = axis_setting(axis, "package", NULL);
  return name ? name : axis->name;
}

GPtrArray *package_with(const Axis *axis) {
  return list_split(axis_setting(axis, "with", NULL), " \t");
}

SourceClient *package_open(const Axis *axis, GError **error) {
  if (!text_matches("\\A\\w[\\w.-]*\\z", package_name(axis)))
    return error_null(error, "the axis '%s' needs a bare name as its 'package'; correct it in %s",
                      axis->name, config_path(axis->home->config));
  g_autoptr(GPtrArray) with = package_with(axis);
  FOR_EACH (char, word, with)
    if (!text_matches("\\A\\w.*(?<![,<=>])\\z", word))
      return error_null(error,
                        "the axis '%s' needs packages with only spaces between them, such as "
                        "'with = numpy<2 scipy'; correct it in %s",
                        axis->name, config_path(axis->home->config));
  return source_client_new(axis->source, axis->home, axis->name, error);
}

char *package_companions_dir(const Axis *axis) {
  g_autofree char *parent = store_path(axis->home, axis->name, COMPANIONS);
  g_autofree char *origin = axis_origin(axis);
  return g_build_filename(parent, origin, NULL);
}

static GPtrArray *read_resolved(const char *dir) {
  g_autofree char *text = files_read_note(dir, RESOLVED);
  return text ? list_split(text, "\n") : NULL;
}

static GPtrArray *resolve_afresh(const Axis *axis, SourceClient *client, PackageResolve resolve,
                                 const char *dir, GError **error) {
  files_remove(dir); // what an interrupted command left
  g_autoptr(GPtrArray) resolved =
      files_make_dir(dir, error) ? resolve(axis, client, dir, error) : NULL;
  if (!resolved) {
    g_prefix_error(error, "cannot resolve what goes with %s: ", package_name(axis));
    return NULL;
  }
  list_sort(resolved, strcmp);
  g_autofree char *text = list_join(resolved, "\n");
  return files_write_note(dir, RESOLVED, text, error) ? g_steal_pointer(&resolved) : NULL;
}

GPtrArray *package_companions(const Axis *axis, SourceClient *client, PackageResolve resolve,
                              GError **error) {
  g_autofree char *dir = package_companions_dir(axis);
  g_autofree char *parent = g_path_get_dirname(dir);
  if (!files_make_dir(parent, error))
    return NULL;
  g_auto(Lock) lock = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0)
    return error_null(error, "cannot open %s: %s", parent, g_strerror(errno));
  if (!wait_for_lock(lock, parent, error))
    return NULL;
  GPtrArray *resolved = read_resolved(dir);
  return resolved ? resolved : resolve_afresh(axis, client, resolve, dir, error);
}

// The axis's settings and the companions that they led to; NULL before those are resolved.
static char *full_origin(const Axis *axis) {
  g_autofree char *dir = package_companions_dir(axis);
  g_autoptr(GPtrArray) parts = read_resolved(dir);
  if (parts)
    g_ptr_array_add(parts, axis_origin(axis));
  return parts ? digest_list(parts) : NULL;
}

gboolean package_install(const Axis *axis, SourceClient *client, const GPtrArray *args,
                         const char *dir, GError **error) {
  g_autofree char *origin = full_origin(axis);
  g_autofree char *output = source_client_run(client, args, error);
  return output && source_client_scrub(dir, error) &&
         files_write_note(dir, INSTALL_ORIGIN_NOTE, origin ? origin : "", error);
}

gboolean package_adopt(const Axis *axis, Install *install) {
  g_autofree char *origin = full_origin(axis);
  if (!origin || !install_is_from(install, origin))
    return FALSE;
  g_autofree char *both = g_strconcat(install->build, origin, NULL);
  g_free(install->build);
  install->build = digest_bytes(both, strlen(both));
  return TRUE;
}
