#include "catalog/links.h"

// Of a directory that a toolkit shares with the system, only what is known as CUDA's is taken.
static gboolean is_wanted(const LinkFilter *filter, const char *dir, const Component *component) {
  if (filter->only)
    return component == filter->only;
  if (!component)
    return !text_matches("^(/usr(/local)?)?/(include|lib(64)?(/[^/]+-linux-gnu)?)$", dir);
  return !filter->except || !g_ptr_array_find((GPtrArray *)filter->except, component, NULL);
}

gboolean links_add(const char *target, const char *to, const char *name, GError **error) {
  g_autofree char *real = target ? files_resolve(target) : NULL;
  g_autofree char *path = g_build_filename(to, name, NULL);
  return !real || files_link(real, path, error);
}

static gboolean add_file_or_tree(const char *from, const char *to, const char *name,
                                 GError **error) {
  g_autofree char *path = g_build_filename(from, name, NULL);
  if (!files_is_dir(path))
    return links_add(path, to, name, error);
  g_autofree char *inner = g_build_filename(to, name, NULL);
  g_autoptr(GPtrArray) names = files_walk(path);
  FOR_EACH (char, each, names) {
    g_autofree char *target = g_build_filename(path, each, NULL);
    g_autofree char *link = g_build_filename(inner, each, NULL);
    if (!files_link(target, link, error))
      return FALSE;
  }
  return TRUE;
}

gboolean links_add_headers(const char *from, const char *to, const LinkFilter *filter,
                           GError **error) {
  g_autoptr(GPtrArray) names = files_list(from);
  FOR_EACH (char, name, names) {
    g_autofree char *as_dir = g_strconcat(name, "/", NULL);
    const Component *component = component_of_header(strchr(name, '.') ? name : as_dir);
    if (is_wanted(filter, from, component) && !add_file_or_tree(from, to, name, error))
      return FALSE;
  }
  return files_make_dir(to, error);
}

gboolean links_add_libraries(const char *from, const char *to, const LinkFilter *filter,
                             GError **error) {
  g_autoptr(GPtrArray) names = files_list(from);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(from, name, NULL);
    g_autofree char *link_name = text_capture("^(lib[\\w-]+\\.so)\\.\\d", name, 1);
    // The driver is never the toolkit's, even where it lies in the same directory.
    if (!is_wanted(filter, from, component_of_file(name)) ||
        text_matches("^lib(cuda\\.|nvidia-|OpenCL)", name))
      continue;
    if (!links_add(path, to, name, error) || (link_name && !links_add(path, to, link_name, error)))
      return FALSE;
  }
  return files_make_dir(to, error);
}
