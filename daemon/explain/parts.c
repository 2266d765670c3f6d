#include "explain/parts.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "model/trial.h"

#include <string.h>

// An empty install in a place that only these two give.
static Install *place_for(const Home *home, const Install *host, const Install *donor) {
  g_autofree char *all =
      g_strjoin("\n", host->build, host->prefix, donor->build, donor->prefix, NULL);
  char *build = digest_bytes(all, strlen(all));
  g_autofree char *dir = g_strdup_printf("%s/parts/%.16s", home->cache, build);
  Install *install = install_new(dir);
  install->build = build;
  install->version = g_strdup(host->version);
  return install;
}

static gboolean link_all(const char *from, const char *to, const char *except, GError **error) {
  g_autoptr(GPtrArray) names = files_list(from);
  FOR_EACH (char, name, names) {
    g_autofree char *target = g_build_filename(from, name, NULL);
    g_autofree char *path = g_build_filename(to, name, NULL);
    if (strcmp(name, except) != 0 && !files_link(target, path, error))
      return FALSE;
  }
  return TRUE;
}

// nvcc reads the profile beside the name that it was started by, and takes ptxas from its PATH.
Install *parts_with_ptxas(const Home *home, const Install *nvcc, const Install *donor,
                          GError **error) {
  g_autoptr(Install) hybrid = place_for(home, nvcc, donor);
  g_autofree char *real_bin = g_build_filename(nvcc->prefix, "bin", NULL);
  g_autofree char *real_profile = g_build_filename(real_bin, "nvcc.profile", NULL);
  g_autofree char *settings = text_read(real_profile, error);
  if (!settings)
    return NULL;
  g_autofree char *bin = g_build_filename(hybrid->prefix, "bin", NULL);
  g_autofree char *profile = g_build_filename(bin, "nvcc.profile", NULL);
  g_autofree char *text = g_strconcat(settings, "\nPATH += $(_HERE_)/donor:\n", NULL);
  g_autofree char *present = text_read(profile, NULL);
  hybrid->compiler = g_build_filename(bin, "nvcc", NULL);
  hybrid->ptxas = g_build_filename(bin, "donor", "ptxas", NULL);
  if (!link_all(nvcc->prefix, hybrid->prefix, "bin", error) ||
      !link_all(real_bin, bin, "nvcc.profile", error) ||
      !files_link(donor->ptxas, hybrid->ptxas, error) ||
      (g_strcmp0(present, text) != 0 &&
       !files_write(profile, text, strlen(text), FILES_PLAIN, error)))
    return NULL;
  trial_set_text(&hybrid->prefix, nvcc->prefix);
  list_extend(hybrid->includes, nvcc->includes);
  list_extend(hybrid->libraries, nvcc->libraries);
  return g_steal_pointer(&hybrid);
}

Install *parts_headers(const Home *home, const Install *donor, GError **error) {
  static const char *const libraries[] = {"cub", "thrust", "cuda", "nv"};
  g_autoptr(Install) headers = place_for(home, donor, donor);
  g_autofree char *witness = install_header(donor, "cuda/std/type_traits");
  if (!witness) {
    error_set(error, "%s has no CCCL headers", donor->version);
    return NULL;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
    g_autofree char *target = install_header(donor, libraries[i]);
    g_autofree char *path = g_build_filename(headers->prefix, libraries[i], NULL);
    if (target && !files_link(target, path, error))
      return NULL;
  }
  list_add(headers->includes, headers->prefix);
  return g_steal_pointer(&headers);
}

Install *parts_libraries(const Install *donor) {
  Install *libraries = install_new(donor->prefix);
  list_extend(libraries->libraries, donor->libraries);
  return libraries;
}

int parts_cccl_version(const Install *toolkit) {
  g_autofree char *path = install_header(toolkit, "cub/version.cuh");
  g_autofree char *text = path ? text_read(path, NULL) : NULL;
  g_autofree char *digits = text ? text_capture("^#\\s*define CUB_VERSION (\\d+)", text, 1) : NULL;
  return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}
