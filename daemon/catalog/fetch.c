// A version is made in a staging directory, verified, and renamed into the store, so other commands
// see all of it or none. One that cannot be moved is made in place, under a lock.
#include "catalog/fetch.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "base/stop.h"
#include "catalog/axis.h"
#include "catalog/catalog.h"
#include "catalog/discover.h"
#include "catalog/releases.h"
#include "catalog/source_client.h"
#include "catalog/store.h"
#include "catalog/version_selection.h"
#include "model/cell.h"
#include "model/version.h"

#include <glib/gstdio.h>

enum { AT_ONCE = 4 };

typedef struct {
  Axis axis;
  const char *staging;
} Fetch;

static void fetched_free(Fetched *fetched) {
  g_clear_error(&fetched->error);
  FREE_ALL(fetched->version, fetched->prefix, fetched);
}

static gboolean is_installed(const Axis *axis, const Fetched *fetched) {
  return axis_verify(axis, fetched->version, fetched->prefix, NULL);
}

// NVIDIA's installer has `include` and `lib64` beside `bin`, and build scripts count on that.
static gboolean add_installer_names(const char *dir, GError **error) {
  static const char *const names[][2] = {{"include", "targets/*/include"},
                                         {"lib64", "targets/*/lib lib"}};
  g_autoptr(GPtrArray) compilers = discover_compilers(LIST_NVCC, dir);
  g_autofree char *root = g_canonicalize_filename("../..", compilers->pdata[0]);
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *target = files_first(root, names[i][1]);
    g_autofree char *path = g_build_filename(root, names[i][0], NULL);
    if (target && !files_link(target + strlen(root) + 1, path, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean install_checked(const Axis *axis, const char *version, const char *dir,
                                GError **error) {
  if (!axis_install(axis, version, dir, error) || !axis_verify(axis, version, dir, error))
    return FALSE;
  return strcmp(axis->name, LIST_NVCC) != 0 || add_installer_names(dir, error);
}

// Makes the version at the path where it stays. No command takes it for installed until
// axis_install() has marked it as whole.
static gboolean install_at_prefix(const Axis *axis, const Fetched *fetched, const char *aside,
                                  GError **error) {
  g_auto(Lock) lock = store_lock_for_install(fetched->prefix, error);
  if (lock < 0)
    return FALSE;
  if (is_installed(axis, fetched)) // another command was quicker
    return TRUE;
  if (g_rename(fetched->prefix, aside) != 0) // a broken or unfinished one, if any
    files_remove(fetched->prefix);
  if (install_checked(axis, fetched->version, fetched->prefix, error))
    return TRUE;
  files_remove(fetched->prefix);
  return FALSE;
}

static gboolean install_one(const Axis *axis, Fetched *fetched, const char *work, GError **error) {
  g_autofree char *aside = g_build_filename(work, "old", NULL);
  if (axis->source->embeds_prefix && axis->source->embeds_prefix(axis))
    return install_at_prefix(axis, fetched, aside, error);
  g_autofree char *dir = g_build_filename(work, "new", NULL);
  g_autofree char *parent = g_path_get_dirname(fetched->prefix);
  if (!install_checked(axis, fetched->version, dir, error) || !files_make_dir(parent, error))
    return FALSE;
  if (is_installed(axis, fetched)) // another command was quicker
    return TRUE;
  g_rename(fetched->prefix, aside); // a broken one, if any
  return g_rename(dir, fetched->prefix) == 0 || is_installed(axis, fetched) ||
         error_from_errno(error, "cannot create %s", fetched->prefix);
}

static void ensure_installed(const Fetch *fetch, Fetched *fetched) {
  const Axis *axis = &fetch->axis;
  g_clear_error(&fetched->error);
  char *in_place = axis->source->in_place ? axis->source->in_place(axis, fetched->version) : NULL;
  if (in_place) {
    g_free(fetched->prefix);
    fetched->prefix = in_place;
  }
  fetched->was_present = in_place || is_installed(axis, fetched);
  g_autofree char *work =
      fetched->was_present ? NULL : scratch_subdir(fetch->staging, &fetched->error);
  if (work && install_one(axis, fetched, work, &fetched->error))
    progress_say("fetched %s %s", axis->name, fetched->version);
  if (work)
    files_remove(work);
  if (!fetched->error)
    store_hold(axis->home, fetched->prefix);
}

static void fetch_one(gpointer item, gpointer fetch) {
  Fetched *fetched = item;
  progress_step(fetched->version, 0);
  ensure_installed(fetch, fetched);
  progress_step(fetched->version, 1);
}

static void fetch_all(Fetch *fetch, const GPtrArray *all) {
  progress_begin("fetching", all->len);
  parallel_each(all, axis_is_cheap(&fetch->axis) ? parallel_cores() : AT_ONCE, fetch_one, fetch);
  progress_end();
  // Package managers that share a cache can disturb one another, so retry failures one at a time.
  g_autoptr(GPtrArray) failed = g_ptr_array_new();
  FOR_EACH (Fetched, fetched, all)
    if (fetched->error && all->len > 1)
      g_ptr_array_add(failed, fetched);
  progress_begin("fetching again", failed->len);
  parallel_each(failed, 1, fetch_one, fetch);
  progress_end();
}

static void fetch_clear(Fetch *fetch) { source_client_free(fetch->axis.client); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetch, fetch_clear)

static const char *source_for(const Home *home, const char *list, const char *given) {
  const char *section = !strcmp(list, AXIS_DRIVER) ? AXIS_DRIVER : AXIS_TOOLKIT;
  return given ? given : config_get(home->config, section, "source");
}

gboolean fetch_has_source(const Home *home, const char *list, const char *source) {
  return catalog_is_named(home, list) ||
         (source_for(home, list, source) && axis_part(home, list) != PART_ARCH);
}

static void ask_for_source(const Home *home, gboolean of_drivers, GError **error) {
  g_autofree char *choices =
      source_choices(of_drivers ? SERVES_DRIVERS : SERVES_TOOLKITS, "--from ");
  error_set(error,
            "say where to fetch %s from: add %s, or put 'source = conda' under [axis %s] in %s",
            of_drivers ? "drivers" : "toolkits", choices, of_drivers ? AXIS_DRIVER : AXIS_TOOLKIT,
            config_path(home->config));
}

static gboolean fetch_open(Fetch *fetch, const Home *home, const char *list, const char *given,
                           GError **error) {
  if (catalog_is_named(home, list)) {
    if (given)
      error_set(error, "--from is for toolkits; %s has its source in the configuration", list);
    return !given && axis_open(&fetch->axis, home, list, error);
  }
  const Part part = axis_part(home, list);
  if (part == PART_ARCH) {
    error_set(error, "targets need no fetching");
    return FALSE;
  }
  if (part == PART_PTXAS) // it comes with nvcc
    list = LIST_NVCC;
  const char *name = part == PART_HOST_COMPILER && !given ? "conda" : source_for(home, list, given);
  if (part == PART_HOST_COMPILER && g_ascii_strcasecmp(name, "conda") != 0) {
    error_set(error, "only conda has host compilers; add --from conda");
    return FALSE;
  }
  const Source *source = name ? source_find(name, SERVES_TOOLKITS | SERVES_DRIVERS, error) : NULL;
  if (name && !source)
    return FALSE;
  const gboolean of_drivers = !strcmp(list, AXIS_DRIVER);
  if (!source || !(source->serves & (of_drivers ? SERVES_DRIVERS : SERVES_TOOLKITS))) {
    ask_for_source(home, of_drivers, error);
    return FALSE;
  }
  fetch->axis = (Axis){home, list, source, source_client_new(source, home, list, error)};
  return fetch->axis.client != NULL;
}

static Scratch *staging_new(const Home *home, GError **error) {
  g_autofree char *parent = store_path(home, ".staging", NULL);
  return scratch_new(parent, error);
}

static GPtrArray *install_all(Fetch *fetch, const GPtrArray *versions, GError **error) {
  g_autoptr(Scratch) staging = staging_new(fetch->axis.home, error);
  if (!staging)
    return NULL;
  g_autoptr(GPtrArray) all = LIST_OF(fetched_free);
  FOR_EACH (char, version, versions) {
    g_ptr_array_add(all,
                    STRUCT_NEW(Fetched, .version = g_strdup(version),
                               .prefix = store_path(fetch->axis.home, fetch->axis.name, version)));
  }
  fetch->staging = staging->path;
  fetch_all(fetch, all);
  store_trim(fetch->axis.home);
  return stop_requested() ? error_null(error, "stopped") : g_steal_pointer(&all);
}

GPtrArray *fetch_offered(const Home *home, const char *list, const char *source, GError **error) {
  g_auto(Fetch) fetch = {0};
  g_autoptr(GPtrArray) offered =
      fetch_open(&fetch, home, list, source, error) ? axis_offered(&fetch.axis, error) : NULL;
  return offered && axis_check_order(&fetch.axis, offered, error) ? g_steal_pointer(&offered)
                                                                  : NULL;
}

GPtrArray *fetch_exactly(const Home *home, const char *list, const char *source,
                         const GPtrArray *versions, GError **error) {
  g_auto(Fetch) fetch = {0};
  return fetch_open(&fetch, home, list, source, error) ? install_all(&fetch, versions, error)
                                                       : NULL;
}

// A release that is newer than this program is known only to the source.
static char *resolve_new_label(const char *word, gpointer data, GError **error) {
  SourceClient *client = data;
  g_autofree char *label = version_clean(word);
  return releases_is_new_label(label) ? client->source->compiler_in(client, label, error) : NULL;
}

GPtrArray *fetch_versions(const Home *home, const char *list, const char *source, const char *typed,
                          GError **error) {
  g_auto(Fetch) fetch = {0};
  g_autoptr(GPtrArray) offered =
      fetch_open(&fetch, home, list, source, error) ? axis_offered(&fetch.axis, error) : NULL;
  if (!offered)
    return NULL;
  g_autofree char *where = g_strconcat("offered by ", fetch.axis.source->name, NULL);
  g_autofree char *plain =
      releases_cover(list) ? selection_rewrite(typed, resolve_new_label, fetch.axis.client, error)
                           : g_strdup(typed);
  g_autoptr(GPtrArray) versions =
      plain ? catalog_select(home, list, offered, plain, where, error) : NULL;
  return versions ? install_all(&fetch, versions, error) : NULL;
}

gboolean fetch_one_version(const Home *home, const char *list, const char *source,
                           const char *version, GError **error) {
  g_auto(Fetch) fetch = {0};
  g_autoptr(Scratch) staging =
      fetch_open(&fetch, home, list, source, error) ? staging_new(home, error) : NULL;
  if (!staging)
    return FALSE;
  fetch.staging = staging->path;
  Fetched *fetched =
      STRUCT_NEW(Fetched, .version = g_strdup(version), .prefix = store_path(home, list, version));
  ensure_installed(&fetch, fetched);
  store_trim(home);
  const gboolean installed = !fetched->error || error_set(error, "%s", fetched->error->message);
  fetched_free(fetched);
  return installed;
}

char *fetch_version_in_release(const Home *home, const char *list, const char *source,
                               const char *compilers, const char *compiler, GError **error) {
  g_auto(Fetch) of_compiler = {0};
  g_auto(Fetch) of_library = {0};
  const char *label = NULL;
  if (!fetch_open(&of_compiler, home, compilers, source, error) ||
      !fetch_open(&of_library, home, list, source, error) ||
      !source_client_find_release(of_compiler.axis.client, compiler, &label, error))
    return NULL;
  char *version =
      label ? of_library.axis.source->compiler_in(of_library.axis.client, label, NULL) : NULL;
  return version ? version
                 : error_null(error, "the source does not say which %s goes with %s %s", list,
                              compilers, compiler);
}
