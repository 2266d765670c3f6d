#include "build/supplier.h"

#include "base/parallel.h"
#include "catalog/release_library.h"
#include "catalog/store.h"

#include <stdatomic.h>

struct Supplier {
  const Home *home;
  const char *source;
  GPtrArray *installs;  // owns those in `found`, and the ones that they have replaced
  GHashTable *found;    // a toolkit and a library -> Install
  GHashTable *failures; // the same -> why it could not be fetched
  GMutex lock;          // guards those three, and is held while fetching
  GHashTable *needs;    // a probe's content -> the lists of its libraries
  GMutex needs_lock;
  atomic_uint fetches;
};

Supplier *supplier_new(const Home *home) {
  Supplier *supplier =
      STRUCT_NEW(Supplier, .home = home, .installs = LIST_OF(install_free), .found = TABLE_OF(NULL),
                 .failures = TABLE_OF(g_free), .needs = TABLE_OF(g_ptr_array_unref));
  g_mutex_init(&supplier->lock);
  g_mutex_init(&supplier->needs_lock);
  return supplier;
}

void supplier_free(Supplier *supplier) {
  if (!supplier)
    return;
  RELEASE_EACH(g_hash_table_unref, supplier->found, supplier->failures, supplier->needs);
  g_ptr_array_unref(supplier->installs);
  g_mutex_clear(&supplier->lock);
  g_mutex_clear(&supplier->needs_lock);
  g_free(supplier);
}

const Home *supplier_home(const Supplier *supplier) { return supplier->home; }
void supplier_set_source(Supplier *supplier, const char *source) { supplier->source = source; }
guint supplier_fetches(const Supplier *supplier) { return supplier->fetches; }

const Install *supplier_toolkit_of(const BuildSpec *spec) {
  return spec->toolchain->roles[ROLE_LIBRARIES];
}

static Install *keep(Supplier *supplier, const char *key, Install *install) {
  if (install) {
    g_ptr_array_add(supplier->installs, install);
    g_hash_table_insert(supplier->found, g_strdup(key), install);
  }
  return install;
}

const Install *supplier_library(Supplier *supplier, const Install *toolkit,
                                const Component *library, GError **error) {
  g_autofree char *key = g_strjoin(" ", toolkit->build, toolkit->prefix, library->list, NULL);
  HOLD(&supplier->lock);
  Install *install = g_hash_table_lookup(supplier->found, key);
  if (!install || !files_is_dir(install->prefix))
    install = keep(supplier, key, release_library_find(supplier->home, toolkit, library));
  if (error && (!install || !install->includes->len) &&
      !g_hash_table_contains(supplier->failures, key)) {
    g_autoptr(GError) failure = NULL;
    Install *fetched =
        keep(supplier, key,
             release_library_fetch(supplier->home, supplier->source, toolkit, library, &failure));
    install = fetched ? fetched : install;
    supplier->fetches += fetched != NULL;
    if (failure)
      g_hash_table_insert(supplier->failures, g_strdup(key), g_strdup(failure->message));
  }
  if (error && g_hash_table_contains(supplier->failures, key))
    error_set(error, "%s", (char *)g_hash_table_lookup(supplier->failures, key));
  if (install)
    store_hold(supplier->home, install->prefix);
  return install;
}

static GPtrArray *needs_of(Supplier *supplier, const Probe *probe, const GPtrArray *more) {
  HOLD(&supplier->needs_lock);
  GPtrArray *needs = g_hash_table_lookup(supplier->needs, probe->content);
  if (!needs && more)
    g_hash_table_insert(supplier->needs, g_strdup(probe->content), needs = list_new());
  for (guint i = 0; more && i < more->len; i++)
    list_add_once(needs, more->pdata[i]);
  return needs ? list_copy(needs) : list_new();
}

// A library that is only compiled against does without those that it would load.
static GPtrArray *with_dependencies(const BuildSpec *spec, const Component *library) {
  const Probe *probe = spec->probe;
  const gboolean links =
      !probe->kind->compiled || (probe->kind->linked && probe_runs(probe, spec->variant));
  GPtrArray *lists = list_split(links ? library->needs : NULL, " ");
  g_ptr_array_insert(lists, 0, g_strdup(library->list));
  REMOVE_IF(char, list, lists,
            toolchain_part(spec->toolchain, PART_LIBRARY, component_of_list(list)) ||
                (strcmp(list, library->list) != 0 &&
                 release_library_is_absent(supplier_toolkit_of(spec), component_of_list(list))));
  return lists;
}

gboolean supplier_provide(Supplier *supplier, const BuildSpec *spec, Trial *trial,
                          GPtrArray *tried) {
  const Component *library = component_of_list(trial->lacks);
  const Install *toolkit = library ? supplier_toolkit_of(spec) : NULL;
  if (!toolkit)
    return FALSE;
  const gboolean is_repeat = list_has(tried, library->list);
  list_add(tried, library->list);
  g_autoptr(GPtrArray) lists = with_dependencies(spec, library);
  FOR_EACH (char, list, lists) {
    g_autoptr(GError) error = NULL;
    const Component *wanted = component_of_list(list);
    if (!supplier_library(supplier, toolkit, wanted, &error) || (error && is_repeat)) {
      trial_set_aside(trial, OUTCOME_SKIP, "it needs %s, which CUDA %s is installed without; %s",
                      wanted->name, toolkit->version, error->message);
      return FALSE;
    }
  }
  g_ptr_array_unref(needs_of(supplier, spec->probe, lists));
  if (is_repeat)
    trial_set_aside(
        trial, OUTCOME_SKIP,
        "it needs a file that the %s here does not have, or another major version of it; "
        "--at toolkit=VERSION chooses the toolkit",
        library->name);
  return !is_repeat;
}

GPtrArray *supplier_needed(Supplier *supplier, const BuildSpec *spec) {
  GPtrArray *installs = g_ptr_array_new();
  g_autoptr(GPtrArray) lists = needs_of(supplier, spec->probe, NULL);
  FOR_EACH (char, list, lists) {
    const Component *library = component_of_list(list);
    const Install *install =
        toolchain_part(spec->toolchain, PART_LIBRARY, library)
            ? NULL
            : supplier_library(supplier, supplier_toolkit_of(spec), library, NULL);
    if (install)
      g_ptr_array_add(installs, (gpointer)install);
  }
  return installs;
}
