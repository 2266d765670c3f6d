// A library that is not fetched has placeholders for its chief header and its libNAME.so. A build
// system then finds it, as it would in a full install, and does not quietly leave a feature out.
// The trace shows whether anything really read one, and only then is the library fetched.
#include "build/toolkit_view.h"

#include "base/digest.h"
#include "base/parallel.h"
#include "base/wait.h"
#include "catalog/library.h"
#include "catalog/links.h"
#include "catalog/release_library.h"
#include "model/trace_file.h"

#define VIEW_FORMAT "1"
#define FINISHED_NOTE ".finished"
#define PROGRAMS                                                                                   \
  "^(nvcc|ptxas|nvlink|fatbinary|cudafe\\+\\+|cicc|bin2c|crt|__nvcc_device_query|cuobjdump|"       \
  "nvdisasm|nvprune|cu\\+\\+filt|compute-sanitizer|cuda-gdb)$"
#ifdef __aarch64__
#define TARGET "targets/sbsa-linux"
#else
#define TARGET "targets/x86_64-linux"
#endif

struct ToolkitViews {
  Supplier *supplier;
  GHashTable *checked; // a view and the number of fetches at which it was brought up to date
  GMutex lock;
};

typedef struct {
  Supplier *supplier;
  const BuildSpec *spec;
  const char *dir;
  char *bin, *include, *lib;
  GPtrArray *libraries; // Component: those that are linked one by one
} View;

ToolkitViews *toolkit_views_new(Supplier *supplier) {
  ToolkitViews *views = STRUCT_NEW(ToolkitViews, .supplier = supplier, .checked = TABLE_OF(NULL));
  g_mutex_init(&views->lock);
  return views;
}

void toolkit_views_free(ToolkitViews *views) {
  if (!views)
    return;
  g_hash_table_unref(views->checked);
  g_mutex_clear(&views->lock);
  g_free(views);
}

static gboolean link_files(const View *view, const Install *install, const LinkFilter *filter,
                           GError **error) {
  for (guint i = 0; i < install->includes->len; i++) {
    const char *dir = install->includes->pdata[i];
    // CUDA 13's include/cccl has come along with the directory above it.
    if ((!i || !files_is_under(dir, install->includes->pdata[0])) &&
        !links_add_headers(dir, view->include, filter, error))
      return FALSE;
  }
  FOR_EACH (char, dir, install->libraries)
    if (!links_add_libraries(dir, view->lib, filter, error))
      return FALSE;
  return TRUE;
}

// In a profile, += puts a value first.
static gboolean write_profile(const View *view, const Install *front_end, GError **error) {
  g_autofree char *own = files_read_note(front_end->prefix, "bin/nvcc.profile");
  g_autofree char *cccl = files_first(view->include, "cccl");
  if (!own)
    return TRUE;
  text_edit(&own, "^(TOP|(SYSTEM_)?INCLUDES|LIBRARIES)\\b.*", "");
  g_autofree char *text = g_strconcat(
      "TOP = $(_HERE_)/..\n", own, "\nPATH += $(_HERE_):\n",
      "INCLUDES += \"-I$(TOP)/include\" $(_SPACE_)\n",
      "LIBRARIES =+ $(_SPACE_) \"-L$(TOP)/lib64/stubs\" \"-L$(TOP)/lib64\"\n",
      cccl ? "SYSTEM_INCLUDES += \"-isystem\" \"$(TOP)/include/cccl\" $(_SPACE_)\n" : NULL, NULL);
  return files_write_note(view->bin, "nvcc.profile", text, error);
}

static gboolean link_programs(const View *view, GError **error) {
  static const char *const tools[ROLE_COUNT] = {
      [ROLE_PTXAS] = "ptxas", [ROLE_NVLINK] = "nvlink", [ROLE_FATBINARY] = "fatbinary"};
  const Install *const *roles = view->spec->toolchain->roles;
  for (Role role = ROLE_PTXAS; role < ROLE_COUNT; role++) {
    g_autofree char *bin = role == ROLE_FRONT_END
                               ? g_build_filename(roles[role]->prefix, "bin", NULL)
                               : g_path_get_dirname(roles[role]->ptxas);
    g_autoptr(GPtrArray) names = files_list(bin);
    FOR_EACH (char, name, names) {
      g_autofree char *path = g_build_filename(bin, name, NULL);
      if ((tools[role] ? !strcmp(name, tools[role]) : text_matches(PROGRAMS, name)) &&
          !links_add(path, view->bin, name, error))
        return FALSE;
    }
  }
  return write_profile(view, roles[ROLE_FRONT_END], error);
}

static gboolean link_toolkit(const View *view, GError **error) {
  static const char *const aliases[][2] = {
      {"lib64", "lib"}, {"../../include", TARGET "/include"}, {"../../lib64", TARGET "/lib"}};
  static const char *const others[] = {"nvvm", "extras", "version.json", "version.txt"};
  const Install *toolkit = view->spec->toolkit;
  if (!link_files(view, toolkit, &(LinkFilter){.except = view->libraries}, error) ||
      (toolkit->ptxas && !link_programs(view, error)))
    return FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
    g_autofree char *path = g_build_filename(toolkit->prefix, others[i], NULL);
    if (!links_add(path, view->dir, others[i], error))
      return FALSE;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
    g_autofree char *path = g_build_filename(view->dir, aliases[i][1], NULL);
    if (!files_link(aliases[i][0], path, error))
      return FALSE;
  }
  return TRUE;
}

// A Makefile may call the host compiler by any of these names.
static gboolean link_parts(const View *view, GError **error) {
  const Install *ptxas = toolchain_part(view->spec->toolchain, PART_PTXAS, NULL);
  const Install *host = toolchain_part(view->spec->toolchain, PART_HOST_COMPILER, NULL);
  g_autofree char *gcc = host ? text_replace(host->compiler, "g++", "gcc") : NULL;
  const char *cxx = host ? host->compiler : NULL;
  const char *const links[][2] = {{ptxas ? ptxas->ptxas : NULL, "ptxas"},
                                  {cxx, "g++"},
                                  {cxx, "c++"},
                                  {gcc, "gcc"},
                                  {gcc, "cc"}};
  for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
    if (!links_add(links[i][0], view->bin, links[i][1], error))
      return FALSE;
  return files_make_dir(view->lib, error);
}

static void unlink_library(const View *view, const Component *library) {
  const char *const dirs[] = {view->include, view->lib};
  for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++) {
    g_autoptr(GPtrArray) names = files_list(dirs[i]);
    FOR_EACH (char, name, names) {
      g_autofree char *path = g_build_filename(dirs[i], name, NULL);
      if ((i ? component_of_file(name) : component_of_header(name)) == library)
        files_remove(path);
    }
  }
}

static gboolean add_placeholders(const View *view, const Component *library, GError **error) {
  g_autofree char *path = g_build_filename(view->dir, PLACEHOLDERS, library->list, NULL);
  g_autofree char *text = g_strdup_printf("#error %s is not fetched yet\n%s is not fetched yet\n",
                                          library->name, library->name);
  g_autoptr(GPtrArray) names = list_split(library->links, " ");
  gboolean added = files_write(path, text, strlen(text), FILES_PLAIN, error) &&
                   links_add(path, view->include, library->mark, error);
  FOR_EACH (char, name, names) {
    g_autofree char *file = g_strconcat("lib", name, ".so", NULL);
    added = added && links_add(path, view->lib, file, error);
  }
  return added;
}

// A note in the view says which copy of the library is linked there.
static gboolean update_library(const View *view, const Component *library, GError **error) {
  const BuildSpec *spec = view->spec;
  const Install *install = toolchain_part(spec->toolchain, PART_LIBRARY, library);
  const Install *owner = install || !library->links ? NULL : supplier_toolkit_of(spec);
  if (owner)
    install = component_is_installed(library, owner->includes)
                  ? owner
                  : supplier_library(view->supplier, owner, library, NULL);
  g_autofree char *note = g_strconcat(".linked-", library->list, NULL);
  g_autofree char *linked = files_read_note(view->dir, note);
  g_autofree char *wanted =
      install ? g_strconcat(install->build, install->prefix, NULL) : g_strdup("");
  if (!g_strcmp0(linked, wanted))
    return TRUE;
  if (linked)
    unlink_library(view, library);
  const gboolean is_whole = !owner || install == owner || release_library_is_absent(owner, library);
  return (!install || link_files(view, install, &(LinkFilter){.only = library}, error)) &&
         (is_whole || add_placeholders(view, library, error)) &&
         files_write_note(view->dir, note, wanted, error);
}

static gboolean update(const View *view, GError **error) {
  g_autofree char *finished = files_read_note(view->dir, FINISHED_NOTE);
  if (!finished) {
    files_remove(view->dir);
    if (!link_parts(view, error) || (view->spec->toolkit && !link_toolkit(view, error)))
      return FALSE;
  }
  FOR_EACH (Component, library, view->libraries)
    if (!update_library(view, library, error))
      return FALSE;
  return finished || files_write_note(view->dir, FINISHED_NOTE, "", error);
}

static char *directory_of(const Home *home, const BuildSpec *spec) {
  g_autoptr(GPtrArray) parts = list_split(VIEW_FORMAT, " ");
  if (spec->toolkit)
    list_addf(parts, "%s %s", spec->toolkit->build, spec->toolkit->prefix);
  FOR_EACH (char, axis, spec->toolchain->axes) {
    const Install *install = toolchain_get(spec->toolchain, axis);
    if (install && install->part && install->part != PART_ARCH)
      list_addf(parts, "%s %s %s", axis, install->build, install->prefix);
  }
  g_autofree char *key = digest_list(parts);
  g_autofree char *cache = files_resolve(home->cache); // a trace has real paths
  return g_build_filename(cache ? cache : home->cache, "views", key, NULL);
}

char *toolkit_view_of(ToolkitViews *views, const BuildSpec *spec, GError **error) {
  g_autofree char *dir = directory_of(supplier_home(views->supplier), spec);
  g_autofree char *state = g_strdup_printf("%s %u", dir, supplier_fetches(views->supplier));
  HOLD(&views->lock);
  if (g_hash_table_contains(views->checked, state))
    return g_steal_pointer(&dir);
  g_autofree char *parent = g_path_get_dirname(dir);
  g_autofree char *lock_path = g_strconcat(dir, ".lock", NULL);
  g_auto(Lock) lock = files_make_dir(parent, error) ? wait_for_file(lock_path, error) : -1;
  g_autoptr(GPtrArray) libraries = component_libraries();
  REMOVE_IF(Component, library, libraries,
            !library->links && !toolchain_part(spec->toolchain, PART_LIBRARY, library));
  View view = {views->supplier,
               spec,
               dir,
               g_build_filename(dir, "bin", NULL),
               g_build_filename(dir, "include", NULL),
               g_build_filename(dir, "lib64", NULL),
               libraries};
  const gboolean updated = lock >= 0 && update(&view, error);
  FREE_ALL(view.bin, view.include, view.lib);
  if (updated)
    g_hash_table_add(views->checked, g_steal_pointer(&state));
  return updated ? g_steal_pointer(&dir) : NULL;
}
