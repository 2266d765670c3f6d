#include "probe/corpus.h"

#include "base/child.h"
#include "probe/load.h"
#include "probe/scan.h"

static GPtrArray *corpus_paths(const char *dir) {
  g_autoptr(Scan) scan = scan_probes(dir, FALSE);
  return g_ptr_array_ref(scan->paths);
}

GPtrArray *corpus_left_out(const char *dir) {
  g_autoptr(Scan) scan = scan_probes(dir, TRUE);
  return g_ptr_array_ref(scan->left_out);
}

static char *find_among(const GPtrArray *paths, const char *name) {
  FOR_EACH (char, path, paths) {
    g_autofree char *file = g_path_get_basename(path);
    if (!g_str_has_prefix(file, name) || files_is_litter(file))
      continue;
    g_autofree char *probe = g_file_test(path, G_FILE_TEST_EXISTS) ? probe_name_of(path) : NULL;
    if (probe && (!strcmp(probe, name) || !strcmp(file, name)))
      return g_strdup(path);
  }
  return NULL;
}

// The usual names first, so that the cost does not grow with the directory.
char *corpus_find(const char *dir, const char *name) {
  static const char *const suffixes[] = {"", ".cu", ".ptx", ".py", ".sh"};
  if (!*name || strchr(name, '/'))
    return NULL;
  g_autoptr(GPtrArray) usual = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
    g_autofree char *file = g_strconcat(name, suffixes[i], NULL);
    g_ptr_array_add(usual, g_build_filename(dir, file, NULL));
  }
  char *found = find_among(usual, name);
  g_autoptr(GPtrArray) all = found ? NULL : corpus_paths(dir);
  return found ? found : find_among(all, name);
}

char *corpus_installed(void) {
  g_autofree char *bin = g_path_get_dirname(child_program() ? child_program() : ".");
  g_autofree char *dir = g_canonicalize_filename("../share/cubisect/probes", bin);
  return files_is_dir(dir) ? g_steal_pointer(&dir) : NULL;
}

// A name that is nothing else may be of a probe that came with the program.
static char *installed_probe(const char *name) {
  g_autofree char *dir = corpus_installed();
  return dir ? corpus_find(dir, name) : NULL;
}

static char *path_of(const char *dir, const char *target) {
  g_autofree char *name = probe_name_of(target);
  // A bare word is first a name: a built program or a folder here may share it.
  char *found =
      strchr(target, '/') || (name && files_is_file(target)) ? NULL : corpus_find(dir, target);
  if (found || !g_file_test(target, G_FILE_TEST_EXISTS) || !(name || strpbrk(target, "/.")))
    return found ? found : installed_probe(target);
  // NAME/probe.cu stands for its folder.
  g_autofree char *parent = g_path_get_dirname(target);
  g_autofree char *real_parent = files_resolve(parent);
  g_autofree char *real_dir = files_resolve(dir);
  g_autofree char *above = g_path_get_dirname(real_parent);
  const gboolean in_folder = real_dir && files_is_under(above, real_dir) && files_is_file(target);
  return g_strdup(!g_strcmp0(name, "probe") && in_folder ? parent : target);
}

char *corpus_resolve(const char *dir, const char *pick, gboolean names_only, char **target,
                     char **variant) {
  char *(*find)(const char *, const char *) = names_only ? corpus_find : path_of;
  char *path = find(dir, pick);
  const char *colon = path ? NULL : strrchr(pick, ':');
  *target = colon ? g_strndup(pick, (gsize)(colon - pick)) : g_strdup(pick);
  *variant = colon ? g_strdup(colon + 1) : NULL;
  return colon ? find(dir, *target) : path;
}

gboolean corpus_unknown(const char *dir, const char *name, GError **error) {
  if (strchr(name, '/'))
    return error_set(error, "there is no file or folder %s", name);
  g_autoptr(GPtrArray) paths = corpus_paths(dir);
  g_autoptr(GPtrArray) names = list_new();
  FOR_EACH (char, path, paths)
    g_ptr_array_add(names, probe_name_of(path));
  g_ptr_array_add(names, NULL);
  const char *nearest = text_nearest(name, (const char *const *)names->pdata);
  if (nearest)
    return error_set(error, "no probe '%s' in %s; did you mean '%s'?", name, dir, nearest);
  return error_set(error, "no probe '%s' in %s; `cubisect list probes` shows those there", name,
                   dir);
}

gboolean corpus_has_variant(const Probe *probe, const char *name, GError **error) {
  g_autoptr(GPtrArray) names = list_new();
  FOR_EACH (Variant, variant, probe->variants)
    list_add(names, variant->name);
  g_autofree char *all = list_join(names, ", ");
  return list_has(names, name) ||
         error_set(error, "%s has no variant '%s'; it has %s", probe->name, name, all);
}

gboolean corpus_pick_variant(Probe *probe, const char *name, GError **error) {
  if (!corpus_has_variant(probe, name, error))
    return FALSE;
  REMOVE_IF(Variant, variant, probe->variants, strcmp(variant->name, name) != 0);
  return TRUE;
}

// Takes `probe`. The same one picked twice gives one probe, with the variants of both picks.
static void add_probe(Corpus *corpus, GHashTable *by_name, Probe *probe) {
  Probe *first = g_hash_table_lookup(by_name, probe->name);
  if (!first) {
    g_hash_table_insert(by_name, probe->name, probe);
    g_ptr_array_add(corpus->probes, probe);
    return;
  }
  const gboolean same = !strcmp(first->path, probe->path);
  if (!same)
    list_addf(corpus->problems, "%s:1: %s is also called '%s'; rename one", probe->path,
              first->path, probe->name);
  while (same && probe->variants->len) {
    if (corpus_has_variant(first, ((Variant *)probe->variants->pdata[0])->name, NULL))
      g_ptr_array_remove_index(probe->variants, 0);
    else
      g_ptr_array_add(first->variants, g_ptr_array_steal_index(probe->variants, 0));
  }
  probe_free(probe);
}

Corpus *corpus_load(const char *dir, char *const *picks, const Overrides *overrides,
                    GError **error) {
  g_autoptr(Corpus) corpus =
      STRUCT_NEW(Corpus, .probes = LIST_OF(probe_free), .problems = list_new());
  const gboolean all = !picks || !*picks;
  g_autoptr(Scan) scan = all ? scan_probes(dir, TRUE) : NULL;
  const GPtrArray *paths = all ? scan->paths : NULL;
  if (all)
    list_extend(corpus->problems, scan->problems);
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; all ? i < paths->len : picks[i] != NULL; i++) {
    g_autofree char *target = NULL;
    g_autofree char *variant = NULL;
    g_autofree char *path =
        all ? g_strdup(paths->pdata[i]) : corpus_resolve(dir, picks[i], FALSE, &target, &variant);
    if (!all && !path) {
      corpus_unknown(dir, target, error);
      return NULL;
    }
    g_autoptr(GError) problem = NULL;
    g_autoptr(Probe) probe = probe_load(path, overrides, &problem);
    if (!probe)
      list_add_once(corpus->problems, problem->message);
    else if (variant && !corpus_pick_variant(probe, variant, error))
      return NULL;
    else
      add_probe(corpus, by_name, g_steal_pointer(&probe));
  }
  return g_steal_pointer(&corpus);
}

void corpus_free(Corpus *corpus) {
  if (!corpus)
    return;
  UNREF_LISTS(corpus->probes, corpus->problems);
  g_free(corpus);
}
