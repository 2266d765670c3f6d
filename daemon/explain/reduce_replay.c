// The answer is narrowed to one wrong word first, so that the code which computes the rest can go.
// The block keeps its size, since barriers and shuffles count on it.
#include "explain/reduce_replay.h"

#include "replay/recording.h"

enum { MOST_BYTES_AT_ONCE = 1 << 29, SIZES = 32 };

// Makes its change number `choice` to `subject`, a region or a dimension. FALSE if there is none.
typedef gboolean (*Edit)(Recording *recording, guint subject, guint choice, guint choices);

static guint index_of_recording(const Reducer *reducer) {
  guint index = 0;
  while (index + 1 < reducer->best->len &&
         strcmp(((CopiedFile *)reducer->best->pdata[index])->name, reducer->probe->replay) != 0)
    index++;
  return index;
}

static Recording *read_best(const Reducer *reducer) {
  g_autofree char *path = g_build_filename(reducer->path, reducer->probe->replay, NULL);
  return recording_read(path);
}

static GPtrArray *edited(const Reducer *reducer, Edit edit, guint subject, guint choice,
                         guint choices) {
  g_autofree char *path = g_build_filename(reducer->scratch, "recording", NULL);
  Recording *recording = read_best(reducer);
  const gboolean is_made =
      recording && edit(recording, subject, choice, choices) && recording_write(recording, path);
  recording_free(recording);
  gsize length = 0;
  char *bytes = is_made ? files_read(path, FILES_MOST_MIB, &length, NULL) : NULL;
  if (!bytes)
    return NULL;
  GPtrArray *files = reducer_copy_best(reducer);
  CopiedFile *file = files->pdata[index_of_recording(reducer)];
  g_bytes_unref(file->bytes);
  file->bytes = g_bytes_new_take(bytes, length);
  return files;
}

// Adopts the first of the choices under which it still fails.
static gboolean try_edit(Reducer *reducer, Edit edit, guint subject, guint choices) {
  const CopiedFile *file = reducer->best->pdata[index_of_recording(reducer)];
  const gsize at_once =
      CLAMP(MOST_BYTES_AT_ONCE / (g_bytes_get_size(file->bytes) + 1), 1, reducer->threads);
  for (guint choice = 0; choice < choices && reducer_is_going(reducer);) {
    g_autoptr(GPtrArray) candidates = LIST_OF(g_ptr_array_unref);
    for (; choice < choices && candidates->len < at_once; choice++) {
      GPtrArray *files = edited(reducer, edit, subject, choice, choices);
      if (files)
        g_ptr_array_add(candidates, files);
    }
    if (candidates->len && reducer_try_in_turn(reducer, candidates))
      return TRUE;
  }
  return FALSE;
}

static void drop_answer(Region *region) {
  g_clear_pointer(&region->after, free);
  g_clear_pointer(&region->checked, free);
  region->header.has_answer = FALSE;
}

// Choice 0, the parameters, leaves no answer at all, which is enough for a fault.
static gboolean keep_one_answer(Recording *recording, G_GNUC_UNUSED guint subject, guint choice,
                                G_GNUC_UNUSED guint choices) {
  if (recording->launch.ignores_rest)
    return FALSE;
  recording->launch.ignores_rest = TRUE;
  for (guint i = 1; i < recording->launch.region_count; i++) {
    Region *region = &recording->regions[i];
    if (i != choice)
      drop_answer(region);
    else if (!region->header.has_answer)
      region_set_answer(region, region->before);
  }
  return TRUE;
}

static gboolean keep_slice_of_answer(Recording *recording, guint subject, guint choice,
                                     guint choices) {
  const Region *region = &recording->regions[subject];
  gsize count = 0, seen = 0, left = 0;
  for (gsize word = 0; region->checked && word < region_words(region); word++)
    count += region->checked[word] != 0;
  for (gsize word = 0; count > 1 && word < region_words(region); word++) {
    if (region->checked[word])
      region->checked[word] = seen++ * choices / count == choice;
    left += region->checked[word];
  }
  return left > 0;
}

static gboolean shrink_grid(Recording *recording, guint subject, guint choice,
                            G_GNUC_UNUSED guint choices) {
  guint32 *extent = &recording->launch.grid[subject];
  const guint64 smaller = (guint64)MAX(recording->launch.cluster[subject], 1) << choice;
  if (smaller >= *extent)
    return FALSE;
  *extent = (guint32)smaller;
  return TRUE;
}

// Choice 0 drops the region, and the others cut it short. It keeps the words of its answer.
static gboolean shrink_region(Recording *recording, guint subject, guint choice,
                              G_GNUC_UNUSED guint choices) {
  Region *region = &recording->regions[subject];
  const guint64 size = choice ? sizeof(guint32) << choice : 0;
  if (size >= region->header.size || (choice && region->header.kind == REGION_VARIABLE))
    return FALSE;
  for (gsize word = size / sizeof(guint32); region->checked && word < region_words(region); word++)
    if (region->checked[word])
      return FALSE;
  region->header.size = size;
  if (!size) {
    region_clear(region);
    *region = recording->regions[--recording->launch.region_count];
  }
  return TRUE;
}

static gboolean zero_region(Recording *recording, guint subject, G_GNUC_UNUSED guint choice,
                            G_GNUC_UNUSED guint choices) {
  const Region *region = &recording->regions[subject];
  gboolean is_changed = FALSE;
  for (gsize word = 0; word < region_words(region); word++) {
    is_changed |= region->before[word] != 0;
    region->before[word] = 0;
    if (region->checked && !region->checked[word])
      region->after[word] = 0;
  }
  return is_changed;
}

static guint count_regions(const Reducer *reducer) {
  Recording *recording = read_best(reducer);
  const guint count = recording ? recording->launch.region_count : 0;
  recording_free(recording);
  return count;
}

void reduce_replay_launch(Reducer *reducer) {
  if (!reducer->probe->replay)
    return;
  try_edit(reducer, keep_one_answer, 0, count_regions(reducer));
  for (guint region = 1; region < count_regions(reducer); region++)
    while (try_edit(reducer, keep_slice_of_answer, region, MAX(reducer->threads, 2)))
      continue;
  for (guint dimension = 0; dimension < 3; dimension++)
    try_edit(reducer, shrink_grid, dimension, SIZES);
}

void reduce_replay_memory(Reducer *reducer) {
  if (!reducer->probe->replay)
    return;
  for (guint region = count_regions(reducer); region-- > 1;) {
    const guint before = count_regions(reducer);
    try_edit(reducer, shrink_region, region, SIZES);
    if (count_regions(reducer) == before)
      try_edit(reducer, zero_region, region, 1);
  }
}
