// A named axis's versions are in the store, or lie in place. A stored version counts only once its
// BUILD_NOTE is written, which comes last. Every build id starts with a digest of the axis's
// settings, so that results under other settings are never taken for these.
#include "catalog/axis.h"

#include "base/digest.h"
#include "base/download.h"
#include "base/parallel.h"
#include "catalog/name_dates.h"
#include "catalog/releases.h"
#include "catalog/store.h"
#include "model/cell.h"
#include "model/version.h"

#define BUILD_NOTE ".cubisect-build"
#define LISTING ".listing"
#define OUTPUT_NOTES ".outputs"

gboolean axis_is_derived(const char *name) { return g_str_has_suffix(name, AXIS_DERIVED); }

char *axis_section(const char *name) { return g_strndup(name, strcspn(name, "@")); }

const char *axis_setting(const Axis *axis, const char *key, GError **error) {
  g_autofree char *section = axis_section(axis->name);
  const char *value = config_get(axis->home->config, section, key);
  if (!value)
    error_set(error, "the axis '%s' needs '%s = ...' under [axis %s] in %s", axis->name, key,
              section, config_path(axis->home->config));
  return value;
}

char *axis_origin(const Axis *axis) {
  static const char *const keys[] = {"source", "package", "channel", "index", "with",
                                     "url",    "path",    "include", "build", "repository"};
  g_autoptr(GPtrArray) parts = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    g_autoptr(GPtrArray) words = list_split(axis_setting(axis, keys[i], NULL), " \t");
    FOR_EACH (char, word, words) {
      g_autofree char *identity = download_url_identity(word); // a new password changes nothing
      list_addf(parts, "%s=%s", keys[i], identity);
    }
  }
  return digest_list(parts);
}

Part axis_part(const Home *home, const char *list) {
  static const char *const names[] = {AXIS_PTXAS, AXIS_HOST_COMPILER, AXIS_ARCH, NULL};
  const int index = text_index(list, names);
  if (config_get(home->config, list, "source"))
    return PART_NONE;
  if (component_of_list(list))
    return PART_LIBRARY;
  return index < 0 ? PART_NONE : (Part)(PART_PTXAS + index);
}

gboolean axis_is_built_in(const Home *home, const char *name) {
  return releases_cover(name) || !strcmp(name, AXIS_DRIVER) || !strcmp(name, LIST_NVDISASM) ||
         axis_part(home, name);
}

gboolean axis_open(Axis *axis, const Home *home, const char *name, GError **error) {
  *axis = (Axis){.home = home, .name = name};
  if (axis_is_built_in(home, name))
    return error_set(error, "the axis '%s' is built in", name);
  const char *source = axis_is_derived(name) ? "git" : axis_setting(axis, "source", error);
  axis->source = source ? source_find(source, SERVES_NAMED, error) : NULL;
  if (source && !axis->source)
    g_prefix_error(error, "the axis '%s' has an ", name);
  return axis->source != NULL;
}

gboolean axis_is_cheap(const Axis *axis) {
  return axis->source->is_cheap && axis->source->is_cheap(axis);
}

gboolean axis_has_commits(const Axis *axis) { return axis->source->has_commits; }

// The position of the first of the axis's `order` patterns that a name matches, or their number.
static guint group_of(const GPtrArray *patterns, const char *name) {
  guint group = 0;
  while (group < patterns->len && !g_pattern_match_simple(patterns->pdata[group], name))
    group++;
  return group;
}

static int compare_builds(gconstpointer a, gconstpointer b, gpointer patterns) {
  const char *x = *(char *const *)a, *y = *(char *const *)b;
  const int order = (int)group_of(patterns, x) - (int)group_of(patterns, y);
  return order ? order : version_compare(x, y);
}

void axis_sort_builds(const Axis *axis, GPtrArray *names) {
  g_autoptr(GPtrArray) patterns = list_split(axis_setting(axis, "order", NULL), " \t");
  for (guint i = names->len; patterns->len && i-- > 0;)
    if (group_of(patterns, names->pdata[i]) == patterns->len)
      g_ptr_array_remove_index(names, i);
  g_ptr_array_sort_with_data(names, compare_builds, patterns);
}

gboolean axis_check_order(const Axis *axis, const GPtrArray *versions, GError **error) {
  if (!axis->source->is_ordered_by_name)
    return TRUE;
  g_autoptr(GPtrArray) patterns = list_split(axis_setting(axis, "order", NULL), " \t");
  for (guint i = 1; i < versions->len; i++) {
    const char *older = versions->pdata[i - 1], *newer = versions->pdata[i];
    if (group_of(patterns, older) == group_of(patterns, newer) &&
        !version_order_is_clear(older, newer))
      return error_set(error,
                       "the axis '%s' has builds named '%s' and '%s', and the names do not tell "
                       "which is older; name builds by version or as YYYY-MM-DD, or list names or "
                       "patterns, oldest first, as 'order = ...' under [axis %s] in %s",
                       axis->name, older, newer, axis->name, config_path(axis->home->config));
  }
  return TRUE;
}

// Takes `versions`.
static Order *order_of(const Axis *axis, GPtrArray *versions) {
  Order *order = order_new(versions);
  order->is_guessed = !axis_check_order(axis, versions, NULL);
  return order;
}

// Gives the versions that can be had, and fills `all`, in which a day without a build is a gap.
static GPtrArray *list_versions(const Axis *axis, GPtrArray *all, GError **error) {
  GPtrArray *available = axis->source->list(axis, all, error);
  if (available && !all->len)
    list_extend(all, available);
  if (!axis_has_commits(axis))
    days_add_missing(all);
  return available;
}

GPtrArray *axis_offered(const Axis *axis, GError **error) {
  g_autoptr(GPtrArray) all = list_new();
  g_autoptr(GPtrArray) available = list_versions(axis, all, error);
  if (!available || axis->source->is_local || axis->client)
    return g_steal_pointer(&available);
  g_autofree char *dir = store_path(axis->home, axis->name, NULL);
  g_autofree char *text = list_join(all, "\n");
  return files_write_note(dir, LISTING, text, error) ? g_steal_pointer(&available) : NULL;
}

typedef struct {
  char *stamp;
  Order *order;
} CachedListing;

// A history can have 100,000 commits, and every row asks for it.
static Order *read_listing(const Axis *axis, const char *path) {
  static GHashTable *memo; // path -> CachedListing
  static GMutex lock;
  HOLD(&lock);
  if (!memo)
    memo = g_hash_table_new(g_str_hash, g_str_equal);
  if (!g_hash_table_contains(memo, path))
    g_hash_table_insert(memo, g_strdup(path), g_new0(CachedListing, 1));
  CachedListing *listed = g_hash_table_lookup(memo, path);
  g_autofree char *stamp = files_stamp(path);
  if (g_strcmp0(stamp, listed->stamp) != 0) {
    g_autofree char *text = files_read_text(path, NULL);
    order_unref(listed->order);
    g_free(listed->stamp);
    *listed = (CachedListing){g_steal_pointer(&stamp), order_of(axis, list_split(text, "\n"))};
  }
  return order_ref(listed->order);
}

Order *axis_known(const Axis *axis) {
  g_autofree char *path = store_path(axis->home, axis->name, LISTING);
  if (!axis->source->is_local)
    return read_listing(axis, path);
  GPtrArray *all = list_new();
  G_GNUC_UNUSED g_autoptr(GPtrArray) available = list_versions(axis, all, NULL);
  return order_of(axis, all);
}

static char *digest_of(const char *dir) {
  BuildTree *tree = build_tree_read(dir, NULL);
  char *digest = build_tree_digest(tree);
  build_tree_free(tree);
  return digest;
}

gboolean axis_install(const Axis *axis, const char *version, const char *dir, GError **error) {
  if (!axis->source->install(axis, version, dir, error))
    return FALSE;
  if (axis->source->verify)
    return TRUE;
  g_autofree char *build =
      axis->source->identify ? axis->source->identify(axis, version) : digest_of(dir);
  return files_write_note(dir, BUILD_NOTE, build, error);
}

char *axis_build_mark(const Axis *axis) {
  g_autofree char *origin = axis_origin(axis);
  return g_strdup_printf("%.16s:", origin);
}

// Takes `build`.
static Install *describe(const Axis *axis, const char *version, const char *prefix, char *build) {
  Install *install = install_new(prefix);
  install->version = g_strdup(version);
  install->build = build;
  install->origin = g_strdup(files_is_under(prefix, axis->home->store) ? "fetched" : "found");
  const char *include = axis_setting(axis, "include", NULL);
  g_autoptr(GPtrArray) named = list_split(include, " \t");
  FOR_EACH (char, dir, named)
    g_ptr_array_add(install->includes, g_canonicalize_filename(dir, prefix));
  if (!include)
    files_glob(install->includes, prefix, "include");
  if (!install->includes->len)
    list_add(install->includes, prefix);
  files_glob(install->libraries, prefix, "{lib,lib64}");
  install->control = axis->source->control ? axis->source->control(axis, prefix) : NULL;
  if (axis->source->adopt && !axis->source->adopt(axis, install)) {
    install_free(install);
    return NULL;
  }
  g_autofree char *mark = axis_build_mark(axis);
  g_autofree char *content = install->build;
  install->build = g_strconcat(mark, content, NULL);
  return install;
}

// The version installed at `prefix`, or NULL if that is not a whole install.
static Install *describe_stored(const Axis *axis, const char *version, const char *prefix) {
  g_autofree char *note = g_build_filename(prefix, BUILD_NOTE, NULL);
  g_autofree char *build = files_read_text(note, NULL);
  g_autofree char *wanted = axis->source->identify ? axis->source->identify(axis, version) : NULL;
  Install *install = build && (!wanted || !strcmp(build, wanted))
                         ? describe(axis, version, prefix, g_steal_pointer(&build))
                         : NULL;
  if (install)
    install_add_identity_file(install, note);
  return install;
}

gboolean axis_verify(const Axis *axis, const char *version, const char *dir, GError **error) {
  if (axis->source->verify)
    return axis->source->verify(axis, version, dir, error);
  g_autoptr(Install) whole = describe_stored(axis, version, dir);
  return whole || error_set(error, "the install is not whole");
}

void axis_installs(const Axis *axis, GPtrArray *installs) {
  g_autoptr(Order) listed = axis->source->in_place ? axis_known(axis) : NULL;
  g_autoptr(GHashTable) in_place = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; listed && i < listed->versions->len; i++) {
    char *version = listed->versions->pdata[i];
    g_autofree char *prefix = axis->source->in_place(axis, version);
    if (!prefix || !g_hash_table_add(in_place, version))
      continue;
    g_autofree char *notes = store_path(axis->home, axis->name, OUTPUT_NOTES);
    g_autofree char *note = g_build_filename(notes, version, NULL);
    BuildTree *tree = build_tree_read(prefix, note);
    Install *install = describe(axis, version, prefix, build_tree_digest(tree));
    install->tree = tree;
    g_ptr_array_add(installs, install);
  }
  g_autoptr(GPtrArray) stored = store_versions(axis->home, axis->name);
  FOR_EACH (char, version, stored) {
    g_autofree char *prefix = store_path(axis->home, axis->name, version);
    Install *install =
        g_hash_table_contains(in_place, version) ? NULL : describe_stored(axis, version, prefix);
    if (install)
      g_ptr_array_add(installs, install);
  }
}
