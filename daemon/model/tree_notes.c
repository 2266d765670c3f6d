#include "model/tree_notes.h"

#include <sys/stat.h>

#define NOTES_FILE "notes.json"

// The lock lies beside the tree, which its holder may remove.
Lock tree_notes_lock(const char *tree, GError **error) {
  g_autofree char *parent = g_path_get_dirname(tree);
  g_autofree char *path = g_strconcat(tree, ".lock", NULL);
  return files_make_dir(parent, error) ? wait_for_file(path, error) : -1;
}

TreeNotes *tree_notes_read(const char *tree) {
  g_autofree char *path = g_build_filename(tree, NOTES_FILE, NULL);
  g_autoptr(json_t) json = json_load_file(path, 0, NULL);
  return STRUCT_NEW(
      TreeNotes, .facts = json_get_list(json, "facts"), .loaded = json_get_list(json, "loaded"),
      .binaries = json_get_list(json, "binaries"), .made_dirs = json_get_list(json, "made_dirs"),
      .spoiled = g_strdup(json_string_value(json_object_get(json, "spoiled"))),
      .lacks = g_strdup(json_string_value(json_object_get(json, "lacks"))),
      .unfinished = json_get_flag(json, "unfinished") || (!json && files_is_file(path)));
}

gboolean tree_notes_write(const char *tree, const TreeNotes *notes, GError **error) {
  g_autofree char *path = g_build_filename(tree, NOTES_FILE, NULL);
  g_autoptr(json_t) json =
      json_pack("{so so so so so so sb}", "facts", json_list(notes->facts), "loaded",
                json_list(notes->loaded), "binaries", json_list(notes->binaries), "made_dirs",
                json_list(notes->made_dirs), "spoiled", json_text(notes->spoiled), "lacks",
                json_text(notes->lacks), "unfinished", notes->unfinished);
  return json_save(json, path, error);
}

void tree_notes_free(TreeNotes *notes) {
  if (!notes)
    return;
  UNREF_LISTS(notes->facts, notes->loaded, notes->binaries, notes->made_dirs);
  FREE_ALL(notes->spoiled, notes->lacks, notes);
}

gboolean tree_notes_is_stale(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && FILES_TIME(info.st_mtim) == TREE_STALE_TIME;
}
