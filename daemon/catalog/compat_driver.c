#include "catalog/compat_driver.h"

#include "base/digest.h"

#define JIT_LIBRARY "libnvidia-ptxjitcompiler.so"

// The names that are asked for. The other libraries of the driver are asked for by their full
// version.
static const struct {
  const char *stem, *link;
} sonames[] = {
    {"libcuda.so", "libcuda.so"},
    {"libcuda.so", "libcuda.so.1"},
    {JIT_LIBRARY, JIT_LIBRARY ".1"},
    {"libnvidia-nvvm.so", "libnvidia-nvvm.so.4"},
    {"libcudadebugger.so", "libcudadebugger.so.1"},
};

// The real path of the driver's own version of a library, or NULL.
static char *member(const Install *compat, const char *stem) {
  g_autofree char *path = g_strdup_printf("%s/%s.%s", compat->prefix, stem, compat->version);
  return files_resolve(path);
}

static gboolean has_links(const Install *compat) {
  for (size_t i = 0; i < G_N_ELEMENTS(sonames); i++) {
    g_autofree char *file = member(compat, sonames[i].stem);
    g_autofree char *link = g_build_filename(compat->prefix, sonames[i].link, NULL);
    g_autofree char *target = files_resolve(link);
    if (file && g_strcmp0(file, target) != 0)
      return FALSE;
  }
  return TRUE;
}

static gboolean add_link(const char *target, const char *dir, const char *name, GError **error) {
  g_autofree char *link = g_build_filename(dir, name, NULL);
  return files_link(target, link, error);
}

// The driver's directory may not be ours to change, so the links go in one that mirrors it.
static gboolean make_links(const Install *compat, const char *dir, GError **error) {
  gboolean made = TRUE;
  for (size_t i = 0; i < G_N_ELEMENTS(sonames); i++) {
    g_autofree char *file = member(compat, sonames[i].stem);
    made = made && (!file || add_link(file, dir, sonames[i].link, error));
  }
  g_autoptr(GPtrArray) names = files_list(compat->prefix);
  FOR_EACH (char, name, names) {
    g_autofree char *file = g_build_filename(compat->prefix, name, NULL);
    made = made && add_link(file, dir, name, error);
  }
  return made;
}

Install *compat_driver_identify(const Home *home, const char *libcuda, GError **error) {
  g_autofree char *prefix = g_path_get_dirname(libcuda);
  g_autoptr(Install) compat = install_new(prefix);
  compat->version = text_capture("/libcuda\\.so\\.(\\d{3,}(\\.\\d+)+)\\z", libcuda, 1);
  compat->build = g_strdup(compat->version);
  if (!compat->version)
    return error_null(error, "its name gives no driver version");
  // With another driver's compiler, libcuda crashes on loading PTX, which would look like a result.
  g_autofree char *jit = member(compat, JIT_LIBRARY);
  if (!jit)
    return error_null(error, "there is no " JIT_LIBRARY ".%s beside it", compat->version);
  if (has_links(compat)) {
    list_add(compat->libraries, prefix);
    return g_steal_pointer(&compat);
  }
  g_autofree char *key = digest_bytes(libcuda, strlen(libcuda));
  g_ptr_array_add(compat->libraries, g_build_filename(home->cache, "driver-links", key, NULL));
  return make_links(compat, compat_driver_dir(compat), error) ? g_steal_pointer(&compat) : NULL;
}

const char *compat_driver_dir(const Install *compat) { return compat->libraries->pdata[0]; }
