#include "catalog/files_read.h"

#include "catalog/repository.h"

void files_read_add(json_t *read_files, const char *prefix, const GPtrArray *paths) {
  FOR_EACH (char, path, paths) {
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_autoptr(GPtrArray) names =
        list_split(files_is_under(plain, prefix) ? plain + strlen(prefix) : NULL, "/");
    json_t *level = read_files;
    FOR_EACH (char, name, names) {
      if (!json_object_get(level, name))
        json_object_set_new(level, name, json_object());
      level = json_object_get(level, name);
    }
  }
}

// Compares only the paths in `read_files`, which costs far less than a diff.
static gboolean differ(git_repository *repository, const git_oid *a, const git_oid *b,
                       const json_t *read_files) {
  if (!a || !b || git_oid_equal(a, b))
    return !a != !b;
  g_autoptr(git_tree) before = NULL;
  g_autoptr(git_tree) after = NULL;
  if (!json_object_size(read_files) || git_tree_lookup(&before, repository, a) < 0 ||
      git_tree_lookup(&after, repository, b) < 0)
    return TRUE;
  FOR_MEMBER (name, below, (json_t *)read_files) {
    const git_tree_entry *old = git_tree_entry_byname(before, name),
                         *new = git_tree_entry_byname(after, name);
    if (differ(repository, old ? git_tree_entry_id(old) : NULL, new ? git_tree_entry_id(new) : NULL,
               below))
      return TRUE;
  }
  return FALSE;
}

GHashTable *files_read_untouched(const json_t *read_files, const Axis *axis,
                                 const GPtrArray *commits) {
  GHashTable *untouched = TABLE_OF(NULL);
  g_autoptr(git_repository) repository = repository_open(axis, NULL);
  FOR_EACH (char, name, commits) {
    g_autoptr(git_commit) commit = repository ? repository_commit(repository, name, NULL) : NULL;
    g_autoptr(git_commit) parent = NULL;
    if (commit && git_commit_parent(&parent, commit, 0) == 0 &&
        !differ(repository, git_commit_tree_id(parent), git_commit_tree_id(commit), read_files))
      g_hash_table_add(untouched, g_strdup(name));
  }
  return untouched;
}
