#include "engine/probe_axes.h"

#include "catalog/axis.h"
#include "catalog/releases.h"

#define USES_NVRTC "(?i)nvrtc|\\bcupy\\b|\\bcuda\\.(core|bindings)\\b"
#define USES_NVCC "(?i)\\bnvcc\\b|ptxas|\\btriton\\b|cpp_extension|pycuda|\\bc?make\\b"

gboolean probe_axes_check(const Home *home, const char *axis, GError **error) {
  if (catalog_has_axis(home, axis) || axis_is_derived(axis))
    return TRUE;
  if (!strcmp(axis, LIST_NVCC))
    return error_set(error, "the versions of nvcc are the axis '" AXIS_TOOLKIT "'");
  const gboolean means_history = text_matches("(?i)^(git|commits?|history)$", axis);
  return error_set(
      error, "there is no [axis %s] in %s%s", axis, config_path(home->config),
      means_history
          ? "; for a project's own history, add one with 'source = git' and 'url = ITS_DIRECTORY'"
          : "");
}

void probe_axes_choose_toolkits(Catalog *catalog, Probe *probe) {
  const gboolean is_python =
      probe->kind->has_tree
          ? !probe->build && text_matches("^[^#].*(ython|ytest|\\.py\\b)", probe->source)
          : probe->language == LANGUAGE_PYTHON;
  if (!is_python || !list_has(probe->uses, AXIS_TOOLKIT) || probe_mentions(probe, USES_NVCC))
    return;
  const guint nvcc = catalog_installed(catalog, LIST_NVCC)->len;
  if (probe_mentions(probe, USES_NVRTC))
    probe->on_nvrtc = catalog_installed(catalog, LIST_NVRTC)->len >= nvcc;
  else
    probe->on_nvrtc = !nvcc && catalog_installed(catalog, LIST_NVRTC)->len;
}

gboolean probe_axes_add(const Home *home, Probe *probe, const char *axis, GError **error) {
  if (axis && !probe_axes_check(home, axis, error))
    return FALSE;
  g_autoptr(Catalog) catalog = catalog_new(home);
  probe_axes_choose_toolkits(catalog, probe);
  if (!axis || list_has(probe->uses, axis))
    return TRUE;
  // A script that names no axis is given a toolkit if there is one, but must not wait for one.
  if (probe->toolkit_assumed && !catalog_installed(catalog, probe_toolkits(probe))->len)
    g_ptr_array_set_size(probe->uses, 0);
  list_add(probe->uses, axis);
  return TRUE;
}
