#include "catalog/catalog.h"

#include "base/parallel.h"
#include "base/stop.h"
#include "catalog/axis.h"
#include "catalog/discover.h"
#include "catalog/parts.h"
#include "catalog/releases.h"
#include "catalog/store.h"
#include "catalog/toolkit.h"
#include "catalog/version_selection.h"
#include "model/cell.h"

struct Catalog {
  const Home *home;
  GHashTable *installed, *shadowed; // list -> array of Install
  GHashTable *hosts;                // program -> HostCompiler
  GPtrArray *problems;
  gboolean checked_prefixes;
};

typedef struct {
  const char *list, *origin;
  char *compiler;
  Install *install;
  GError *error;
} FoundCompiler;

static void candidate_free(FoundCompiler *candidate) {
  install_free(candidate->install);
  g_clear_error(&candidate->error);
  FREE_ALL(candidate->compiler, candidate);
}

Catalog *catalog_new(const Home *home) {
  return STRUCT_NEW(Catalog, .home = home, .installed = TABLE_OF(g_ptr_array_unref),
                    .shadowed = TABLE_OF(g_ptr_array_unref), .hosts = TABLE_OF(host_compiler_free),
                    .problems = list_new());
}

void catalog_free(Catalog *catalog) {
  if (!catalog)
    return;
  g_hash_table_unref(catalog->installed);
  g_hash_table_unref(catalog->shadowed);
  g_hash_table_unref(catalog->hosts);
  g_ptr_array_unref(catalog->problems);
  g_free(catalog);
}

const Home *catalog_home(const Catalog *catalog) { return catalog->home; }

gboolean catalog_is_named(const Home *home, const char *list) {
  return !axis_is_built_in(home, list);
}

gboolean catalog_has_axis(const Home *home, const char *axis) {
  return !strcmp(axis, AXIS_TOOLKIT) || !strcmp(axis, AXIS_DRIVER) ||
         axis_part(home, axis_version_list(axis, "")) || list_has(config_axes(home->config), axis);
}

GPtrArray *catalog_part_lists(const Home *home) {
  GPtrArray *lists = list_new();
  g_autoptr(GPtrArray) libraries = component_libraries();
  FOR_EACH (Component, library, libraries)
    list_add(lists, library->list);
  list_add(lists, AXIS_PTXAS);
  list_add(lists, AXIS_HOST_COMPILER);
  list_add(lists, AXIS_ARCH);
  REMOVE_IF(char, list, lists, !axis_part(home, list));
  return lists;
}

static guint add_candidates(GPtrArray *candidates, const char *list, const char *prefix,
                            const char *origin) {
  g_autoptr(GPtrArray) compilers = discover_compilers(list, prefix);
  FOR_EACH (char, compiler, compilers) {
    gboolean known = FALSE;
    FOR_EACH (FoundCompiler, other, candidates)
      known |= !strcmp(other->compiler, compiler);
    if (known)
      continue;
    g_ptr_array_add(candidates, STRUCT_NEW(FoundCompiler, .list = list, .origin = origin,
                                           .compiler = g_strdup(compiler)));
  }
  return compilers->len;
}

static void add_fetched(Catalog *catalog, GPtrArray *candidates, const char *list) {
  g_autofree char *dir = store_path(catalog->home, list, NULL);
  g_autoptr(GPtrArray) prefixes = list_new();
  files_glob(prefixes, dir, "*");
  FOR_EACH (char, prefix, prefixes)
    if (!add_candidates(candidates, list, prefix, "fetched"))
      list_addf(catalog->problems, "%s has lost its %s; fetch that version again", prefix, list);
}

static gboolean holds(const char *prefix, const char *list) {
  g_autoptr(GPtrArray) found = discover_compilers(list, prefix);
  return found->len > 0;
}

static void add_discovered(Catalog *catalog, GPtrArray *candidates, const char *list) {
  g_autoptr(GPtrArray) prefixes = discover_prefixes();
  FOR_EACH (char, prefix, prefixes) {
    if (add_candidates(candidates, list, prefix, "found") || !discover_is_explicit() ||
        catalog->checked_prefixes)
      continue;
    if (!holds(prefix, LIST_NVCC) && !holds(prefix, LIST_NVRTC) && !holds(prefix, AXIS_DRIVER) &&
        !holds(prefix, LIST_NVDISASM))
      list_addf(catalog->problems,
                "%s has neither bin/nvcc nor libnvrtc; correct it in CUBISECT_TOOLKITS", prefix);
  }
  catalog->checked_prefixes = TRUE;
}

static void identify(gpointer item, gpointer home) {
  FoundCompiler *candidate = item;
  candidate->install =
      toolkit_identify(home, candidate->list, candidate->compiler, &candidate->error);
  if (candidate->install)
    candidate->install->origin = g_strdup(candidate->origin);
}

// Of two installs of one version the first is used, unless only the second has headers.
static void admit(GPtrArray *installed, GPtrArray *shadowed, Install *install) {
  for (guint i = 0; i < installed->len; i++) {
    Install *first = installed->pdata[i];
    if (strcmp(first->version, install->version) != 0)
      continue;
    if (!strcmp(first->build, install->build)) {
      install_free(install);
      return;
    }
    const gboolean better = install->includes->len && !first->includes->len;
    installed->pdata[i] = better ? install : first;
    g_ptr_array_add(shadowed, better ? first : install);
    return;
  }
  g_ptr_array_add(installed, install);
}

static void find_built_in(Catalog *catalog, const char *list, GPtrArray *installed,
                          GPtrArray *shadowed) {
  g_autoptr(GPtrArray) candidates = LIST_OF(candidate_free);
  if (discover_is_explicit())
    add_discovered(catalog, candidates, list);
  add_fetched(catalog, candidates, list);
  if (!discover_is_explicit())
    add_discovered(catalog, candidates, list);
  parallel_each(candidates, parallel_cores(), identify, (gpointer)catalog->home);
  FOR_EACH (FoundCompiler, candidate, candidates) {
    if (candidate->install)
      admit(installed, shadowed, g_steal_pointer(&candidate->install));
    else if (!stop_requested())
      list_addf(catalog->problems, "%s is broken and is left out: %s; %s", candidate->compiler,
                candidate->error->message,
                !strcmp(candidate->origin, "fetched") ? "fetch it again"
                                                      : "reinstall or remove it");
  }
}

static int by_version(gconstpointer a, gconstpointer b, gpointer order) {
  return order_compare(order, (*(Install *const *)a)->version, (*(Install *const *)b)->version);
}

static void find_versions(Catalog *catalog, const char *name, GPtrArray *installed) {
  Axis axis;
  g_autoptr(GError) error = NULL;
  const gboolean open = axis_open(&axis, catalog->home, name, &error);
  g_autoptr(GPtrArray) offered =
      open && axis.source->is_local ? axis_offered(&axis, &error) : list_new();
  if (open && offered) {
    axis_installs(&axis, installed);
    g_autoptr(Order) known = axis_known(&axis);
    axis_check_order(&axis, known->versions, &error);
  }
  if (error)
    list_add(catalog->problems, error->message);
}

static void find_parts(Catalog *catalog, const char *list, GPtrArray *installed,
                       GPtrArray *shadowed) {
  const Part part = axis_part(catalog->home, list);
  g_autoptr(GPtrArray) toolkits = g_ptr_array_new();
  if (part == PART_LIBRARY || part == PART_PTXAS)
    g_ptr_array_extend(toolkits, (GPtrArray *)catalog_installed(catalog, LIST_NVCC), NULL, NULL);
  if (!strcmp(list, LIST_LIBNVRTC))
    g_ptr_array_extend(toolkits, (GPtrArray *)catalog_installed(catalog, LIST_NVRTC), NULL, NULL);
  g_autoptr(GPtrArray) found = parts_installed(catalog->home, part, list, toolkits);
  FOR_EACH (Install, install, found)
    admit(installed, shadowed, install);
}

const GPtrArray *catalog_installed(Catalog *catalog, const char *list) {
  GPtrArray *installed = g_hash_table_lookup(catalog->installed, list);
  if (installed)
    return installed;
  installed = LIST_OF(install_free);
  GPtrArray *shadowed = LIST_OF(install_free);
  g_hash_table_insert(catalog->installed, g_strdup(list), installed);
  g_hash_table_insert(catalog->shadowed, g_strdup(list), shadowed);
  if (catalog_is_named(catalog->home, list))
    find_versions(catalog, list, installed);
  else if (axis_part(catalog->home, list))
    find_parts(catalog, list, installed, shadowed);
  else
    find_built_in(catalog, list, installed, shadowed);
  g_autoptr(Order) order = catalog_known(catalog->home, list);
  g_ptr_array_sort_with_data(installed, by_version, order);
  return installed;
}

Install *catalog_find(Catalog *catalog, const char *list, const char *version) {
  const GPtrArray *installed = catalog_installed(catalog, list);
  FOR_EACH (Install, install, installed)
    if (!strcmp(install->version, version))
      return install;
  return NULL;
}

const GPtrArray *catalog_shadowed(Catalog *catalog, const char *list) {
  catalog_installed(catalog, list);
  return g_hash_table_lookup(catalog->shadowed, list);
}

const GPtrArray *catalog_problems(const Catalog *catalog) { return catalog->problems; }

GPtrArray *catalog_lists(const Home *home) {
  GPtrArray *lists = list_split(LIST_NVRTC " " LIST_NVCC, " ");
  FOR_EACH (char, axis, config_axes(home->config))
    if (strcmp(axis, AXIS_TOOLKIT) != 0 && strcmp(axis, AXIS_DRIVER) != 0 && !axis_part(home, axis))
      list_add_once(lists, axis);
  list_add(lists, AXIS_DRIVER);
  return lists;
}

Order *catalog_known(const Home *home, const char *list) {
  const Part part = axis_part(home, list);
  if (part)
    return order_new(parts_known(part, list));
  Axis axis;
  return axis_open(&axis, home, list, NULL) ? axis_known(&axis)
                                            : order_new(releases_versions(list));
}

gboolean catalog_is_opaque(const Home *home, const char *list) {
  Axis axis;
  return axis_open(&axis, home, list, NULL) &&
         (axis_has_commits(&axis) || axis_setting(&axis, "order", NULL));
}

static char *resolve_on_axis(const char *word, gpointer data, GError **error) {
  const Axis *axis = data;
  return axis->source->resolve(axis, word, error);
}

GPtrArray *catalog_select(const Home *home, const char *list, const GPtrArray *versions,
                          const char *typed, const char *where, GError **error) {
  if (axis_part(home, list) == PART_PTXAS) // its versions are nvcc's, and so go by release too
    list = LIST_NVCC;
  Axis axis;
  if (!axis_open(&axis, home, list, NULL) || !axis.source->resolve)
    return selection_resolve(list, versions, typed, where, error);
  g_autofree char *plain = selection_rewrite(typed, resolve_on_axis, &axis, error);
  return plain ? selection_resolve(list, versions, plain, where, error) : NULL;
}

const HostCompiler *catalog_host_compiler(Catalog *catalog, const char *program, GError **error) {
  if (!program)
    program = config_get(catalog->home->config, NULL, "host-compiler");
  HostCompiler *host = g_hash_table_lookup(catalog->hosts, program ? program : "");
  if (host)
    return host;
  host = program ? host_compiler_identify(program, error)
                 : host_compiler_choose(catalog_installed(catalog, LIST_NVCC), error);
  if (host)
    g_hash_table_insert(catalog->hosts, g_strdup(program ? program : ""), host);
  return host;
}
