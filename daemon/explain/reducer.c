#include "explain/reducer.h"

#include "base/progress.h"
#include "base/stop.h"
#include "probe/source.h"

#include <stdio.h>

gboolean reducer_is_going(const Reducer *reducer) {
  return !reducer->error && !stop_requested() &&
         (!reducer->deadline || g_get_monotonic_time() < reducer->deadline);
}

GPtrArray *reducer_copy_best(const Reducer *reducer) {
  GPtrArray *files = LIST_OF(copied_file_free);
  FOR_EACH (CopiedFile, file, reducer->best)
    g_ptr_array_add(files, STRUCT_NEW(CopiedFile, g_strdup(file->name), g_bytes_ref(file->bytes)));
  return files;
}

void reducer_set_text(GPtrArray *files, guint index, const char *text) {
  CopiedFile *file = files->pdata[index];
  g_bytes_unref(file->bytes);
  file->bytes = g_bytes_new(text, strlen(text));
}

// A header may have any name, as <tuple> shows, but data has a suffix.
char *reducer_code(const GPtrArray *files, guint index) {
  const CopiedFile *file = files->pdata[index];
  const gboolean is_code = !index || source_is_code(file->name) ||
                           text_matches("(^|/)[^./]+$|\\.(inc|ipp|tpp|tcc|def)$", file->name);
  return is_code ? copied_file_text(file) : NULL;
}

static guint count_lines(const char *text) {
  g_autoptr(GPtrArray) lines = list_split(text, "\n");
  guint count = 0;
  FOR_EACH (char, line, lines)
    count += line[strspn(line, " \t")] != '\0';
  return count;
}

guint reducer_lines(const Reducer *reducer) {
  guint lines = count_lines(reducer->header);
  for (guint i = 0; i < reducer->best->len; i++) {
    g_autofree char *code = reducer_code(reducer->best, i);
    lines += count_lines(code);
  }
  return lines;
}

gboolean *reducer_try(Reducer *reducer, const GPtrArray *candidates) {
  gboolean *kept = g_new0(gboolean, candidates->len + 1);
  if (!reducer_is_going(reducer) ||
      !reduce_predicate_try(reducer->predicate, candidates, kept, &reducer->error))
    memset(kept, 0, candidates->len * sizeof *kept);
  reducer->candidates += candidates->len;
  return kept;
}

static void remove_dropped_files(const Reducer *reducer, const GPtrArray *files) {
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH (CopiedFile, file, files)
    g_hash_table_add(names, file->name);
  FOR_EACH (CopiedFile, file, reducer->best) {
    g_autofree char *path = g_build_filename(reducer->path, file->name, NULL);
    // Its directories go too, as far as they are empty.
    while (!g_hash_table_contains(names, file->name) && remove(path) == 0)
      *strrchr(path, '/') = '\0';
  }
}

void reducer_adopt(Reducer *reducer, GPtrArray *files) {
  const guint before = reducer->best ? reducer_lines(reducer) : 0;
  if (reducer->error ||
      !reduce_predicate_write(reducer->probe, reducer->header, files, reducer->best, reducer->path,
                              reducer->is_folder, &reducer->error))
    return;
  if (reducer->best && reducer->is_folder)
    remove_dropped_files(reducer, files);
  UNREF_LISTS(reducer->best);
  reducer->best = g_ptr_array_ref(files);
  reducer->steps++;
  if (reducer_lines(reducer) < before)
    progress_say("%u lines", reducer_lines(reducer));
}

gboolean reducer_try_in_turn(Reducer *reducer, const GPtrArray *candidates) {
  g_autofree gboolean *kept = reducer_try(reducer, candidates);
  for (guint i = 0; i < candidates->len; i++) {
    if (kept[i]) {
      reducer_adopt(reducer, candidates->pdata[i]);
      return TRUE;
    }
  }
  return FALSE;
}
