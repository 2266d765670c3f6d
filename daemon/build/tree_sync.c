// A list in the tree says what each file was when it was copied. It is removed while the copy is
// changed, so a tree without one is incomplete, and is made again.
#include "build/tree_sync.h"

#include "base/checksummed_file.h"
#include "base/digest_file.h"
#include "base/stop.h"
#include "model/tree_notes.h"

#include <sys/stat.h>

#define LIST_FILE "copied"
// Any build system knows what depends on these, and an interpreter reads them anew.
#define SAFE_TO_EDIT "\\.(cu|c|cc|cpp|cxx|py|sh)$"
#define CONFIGURES_CMAKE "(^|/)(CMakeLists\\.txt|CMakePresets\\.json)$|\\.cmake$"

// The kernel's clock for files runs a little behind ours, and make warns of times in the future.
enum { CLOCK_TICK_US = 10000 };

static char *line_of(const TreeEntry *entry) {
  return g_strdup_printf("%d%s", entry->type, entry->state);
}

// Name -> line_of(). NULL if there is no list.
static GHashTable *read_list(const char *path) {
  g_autofree char *text = checksummed_file_read(path, LIST_FILE);
  g_autoptr(GPtrArray) words = list_split(text, "\t\n");
  GHashTable *list = text ? TABLE_OF(g_free) : NULL;
  for (guint i = 0; i + 1 < words->len; i += 2)
    g_hash_table_insert(list, g_strcompress(words->pdata[i]), g_strcompress(words->pdata[i + 1]));
  return list;
}

static gboolean write_list(const char *path, const GPtrArray *entries, GError **error) {
  g_autoptr(GString) text = g_string_new("");
  FOR_EACH (TreeEntry, entry, entries) {
    g_autofree char *line = line_of(entry);
    g_autofree char *name = g_strescape(entry->name, NULL);
    g_autofree char *state = g_strescape(line, NULL);
    g_string_append_printf(text, "%s\t%s\n", name, state);
  }
  return checksummed_file_write(path, LIST_FILE, text->str, error);
}

typedef struct {
  GPtrArray *to_copy;   // TreeEntry
  GPtrArray *to_remove; // paths
  gboolean needs_clean, needs_configuring;
} Changes;

static void changes_clear(Changes *changes) { UNREF_LISTS(changes->to_copy, changes->to_remove); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Changes, changes_clear)

// For a file that was there before, and is now edited or gone. Says whether its copy is affected.
static gboolean weigh_change(const TreeSync *sync, Changes *changes, const char *name,
                             const char *path, gboolean is_gone, EntryType type) {
  // What the user builds in their own tree is of no concern once this version has built its own.
  if (type == ENTRY_BUILT && !tree_notes_is_stale(path))
    return FALSE;
  changes->needs_configuring |= text_matches(CONFIGURES_CMAKE, name);
  if (type == ENTRY_CODE && !sync->knows_dependencies)
    changes->needs_clean |= is_gone || !text_matches(SAFE_TO_EDIT, name);
  changes->needs_clean |= type == ENTRY_BUILT && !g_str_has_suffix(name, ".o");
  return TRUE;
}

// Empties `list`.
static Changes find_changes(const TreeSync *sync, GHashTable *list) {
  Changes changes = {g_ptr_array_new(), list_new(), FALSE, FALSE};
  FOR_EACH (TreeEntry, entry, sync->entries) {
    g_autofree char *path = g_build_filename(sync->copy, entry->name, NULL);
    g_autofree char *line = line_of(entry);
    const char *before = g_hash_table_lookup(list, entry->name);
    const gboolean exists = lstat(path, &(struct stat){0}) == 0;
    gboolean is_due = entry->type == ENTRY_BUILT ? !before && !exists : !before || !exists;
    if (before && exists && strcmp(before, line) != 0)
      is_due = weigh_change(sync, &changes, entry->name, path, FALSE, entry->type);
    if (is_due)
      g_ptr_array_add(changes.to_copy, entry);
    g_hash_table_remove(list, entry->name);
  }
  g_autoptr(GList) gone = g_hash_table_get_keys(list);
  for (const GList *name = gone; name; name = name->next) {
    g_autofree char *path = g_build_filename(sync->copy, name->data, NULL);
    const EntryType type =
        (EntryType)g_ascii_digit_value(*(char *)g_hash_table_lookup(list, name->data));
    if (weigh_change(sync, &changes, name->data, path, TRUE, type))
      list_add(changes.to_remove, path);
  }
  return changes;
}

// A link into the project leads into the copy, and one out of it to where it led before.
static char *link_target(const TreeSync *sync, const TreeEntry *entry) {
  g_autofree char *own = g_build_filename(sync->root, entry->name, NULL);
  g_autofree char *dir = g_path_get_dirname(own);
  g_autofree char *target = g_canonicalize_filename(entry->state, dir);
  if (!files_is_under(target, sync->root) || !strcmp(target, own))
    return g_steal_pointer(&target);
  return g_path_is_absolute(entry->state)
             ? g_strconcat(sync->copy, target + strlen(sync->root), NULL)
             : g_strdup(entry->state);
}

static gboolean copy_entry(const TreeSync *sync, const TreeEntry *entry, gint64 now,
                           GError **error) {
  g_autofree char *path = g_build_filename(sync->copy, entry->name, NULL);
  if (entry->type == ENTRY_DIRECTORY || entry->type == ENTRY_LINK) {
    g_autofree char *target = entry->type == ENTRY_LINK ? link_target(sync, entry) : NULL;
    if (target || g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !files_is_dir(path))
      files_remove(path);
    return target ? files_link(target, path, error) : files_make_dir(path, error);
  }
  if (entry->type != ENTRY_CODE &&
      !files_is_file(entry->path)) // a temporary file that has gone since
    return TRUE;
  if (!files_clone(entry->path, path, entry->type == ENTRY_BUILT ? TREE_STALE_TIME : now, error))
    return FALSE;
  g_autofree char *digest = entry->type == ENTRY_CODE ? digest_file(entry->path) : NULL;
  return entry->type != ENTRY_CODE || !g_strcmp0(digest, entry->state) ||
         error_set(error, "%s was changed during the sweep; sweep again", entry->path);
}

// CMake would keep the old default of an option.
static void forget_configuration(const char *tree) {
  g_autoptr(GPtrArray) names = files_walk_all(tree);
  FOR_EACH (char, name, names) {
    g_autofree char *path =
        g_str_has_suffix(name, "/CMakeCache.txt") ? g_build_filename(tree, name, NULL) : NULL;
    if (path)
      files_remove(path);
  }
}

gboolean tree_sync(const TreeSync *sync, gboolean *changed, GError **error) {
  g_autofree char *list_path = g_build_filename(sync->tree, LIST_FILE, NULL);
  g_autoptr(GHashTable) list = read_list(list_path);
  g_auto(Changes) changes = list ? find_changes(sync, list) : (Changes){.needs_clean = TRUE};
  const GPtrArray *to_copy = changes.needs_clean ? sync->entries : changes.to_copy;
  *changed = changes.needs_clean || to_copy->len || changes.to_remove->len;
  if (!*changed)
    return TRUE;

  files_remove(list_path);
  if (changes.needs_clean)
    files_remove(sync->tree);
  else if (changes.needs_configuring)
    forget_configuration(sync->tree);
  for (guint i = 0; !changes.needs_clean && i < changes.to_remove->len; i++)
    files_remove(changes.to_remove->pdata[i]);
  if (!files_make_dir(sync->copy, error))
    return FALSE;
  const gint64 now = g_get_real_time() - CLOCK_TICK_US;
  FOR_EACH (TreeEntry, entry, to_copy)
    if (stop_requested() ? !error_set(error, "stopped") : !copy_entry(sync, entry, now, error))
      return FALSE;
  return write_list(list_path, sync->entries, error);
}
