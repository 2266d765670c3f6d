#include "base/home.h"

#include "base/digest_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"

#include <unistd.h>

static char *place(const char *xdg_dir, const char *below_home) {
  const char *chosen = g_getenv("CUBISECT_HOME");
  g_autofree char *path = chosen && *chosen ? g_build_filename(chosen, below_home, NULL)
                                            : g_build_filename(xdg_dir, "cubisect", NULL);
  return g_canonicalize_filename(path, NULL);
}

Home *home_open(GError **error) {
  Home *home = g_new0(Home, 1);
  home->data = place(g_get_user_data_dir(), ".");
  home->database = g_build_filename(home->data, "cubisect.db", NULL);
  home->store = g_build_filename(home->data, "store", NULL);
  home->cache = place(g_get_user_cache_dir(), "cache");
  home->temp = g_build_filename(home->cache, "tmp", NULL);
  home->checkout = g_build_filename(home->data, "probes-checkout", NULL);
  home->projects = g_build_filename(home->data, "projects", NULL);
  home->is_subcommand = g_getenv(HOME_CONFIG_ON_INPUT) != NULL;
  if (home->is_subcommand)
    g_unsetenv(HOME_CONFIG_ON_INPUT);
  g_autofree char *config_dir = place(g_get_user_config_dir(), ".");
  g_autofree char *config_file = g_build_filename(config_dir, "cubisect.ini", NULL);
  if (g_utf8_validate(home->data, -1, NULL) && g_utf8_validate(home->cache, -1, NULL))
    home->config =
        config_load(config_file, home->is_subcommand ? "/proc/self/fd/0" : config_file, error);
  else
    error_set(error, "the home's path is not UTF-8; set CUBISECT_HOME to one that is");
  if (!home->config) {
    home_free(home);
    return NULL;
  }
  g_autofree char *digests = g_build_filename(home->cache, "digests", NULL);
  digest_remember_in(digests);
  return home;
}

void home_free(Home *home) {
  if (!home)
    return;
  config_free(home->config);
  FREE_ALL(home->data, home->database, home->store, home->cache, home->temp, home->checkout,
           home->projects, home);
}

gboolean home_prepare(const Home *home, GError **error) {
  const char *dirs[] = {home->data, home->cache};
  for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++)
    if (g_mkdir_with_parents(dirs[i], 0777) != 0 || access(dirs[i], W_OK) != 0)
      return error_from_errno(error, "cannot write to %s (set CUBISECT_HOME to use another place)",
                              dirs[i]);
  // Backup tools leave out a directory with this tag, and so does the copy of a project.
  g_autofree char *tag = files_read_note(home->cache, "CACHEDIR.TAG");
  if (!tag)
    files_write_note(home->cache, "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n",
                     NULL);
  return TRUE;
}

char *home_probes(const Home *home, const char *given, gboolean may_lack, GError **error) {
  const char *configured = config_get(home->config, NULL, "probes");
  if (!given && config_get(home->config, NULL, "probes-repository"))
    return g_build_filename(home->checkout, configured, NULL);
  if (!given && !configured)
    return files_is_dir("probes") ? g_strdup("probes")
                                  : g_build_filename(home->data, "probes", NULL);
  g_autofree char *dir = given ? g_strdup(given) : config_get_path(home->config, NULL, "probes");
  if (!may_lack && !files_is_dir(dir))
    return error_null(error, "the probes directory %s does not exist", dir);
  return g_steal_pointer(&dir);
}
