#include "isolate/launch_log.h"

#include "isolate/device_code.h"
#include "model/trial.h"

enum { KEY_LENGTH = 16 };

static const char *const seen_notes[BUILDS] = {"seen-good", "seen-bad"};

static void kernel_free(WatchedKernel *kernel) {
  for (BuildSide side = 0; side < BUILDS; side++)
    FREE_ALL(kernel->name[side], kernel->image[side], kernel->plan[side]);
  FREE_ALL(kernel->key, kernel->obstacle, kernel);
}

void launch_log_free(LaunchLog *log) {
  if (!log)
    return;
  g_hash_table_unref(log->by_key);
  g_hash_table_unref(log->images);
  UNREF_LISTS(log->kernels, log->events);
  FREE_ALL(log->dir, log);
}

char *launch_log_file(const LaunchLog *log, const char *image, const char *suffix) {
  g_autofree char *name = g_strconcat(image, suffix, NULL);
  return files_first(log->dir, name);
}

static const DeviceCode *code_of(LaunchLog *log, const char *image) {
  if (!g_hash_table_contains(log->images, image)) {
    g_autofree char *path = launch_log_file(log, image, LAUNCH_IMAGE);
    g_hash_table_insert(log->images, g_strdup(image), device_code_read(path ? path : "", log->sm));
  }
  return g_hash_table_lookup(log->images, image);
}

char *launch_log_ptx(LaunchLog *log, const char *image) {
  g_autofree char *path = launch_log_file(log, image, LAUNCH_PTX);
  return path ? files_read_text(path, NULL) : g_strdup(code_of(log, image)->ptx);
}

static char *plan_for(LaunchLog *log, const WatchedKernel *kernel, BuildSide side) {
  const BuildSide other = side == BUILD_GOOD ? BUILD_BAD : BUILD_GOOD;
  GString *plan = g_string_new("");
  g_string_printf(plan, "%s %s", kernel->image[other], kernel->name[other]);
  FOR_EACH (char, variable, code_of(log, kernel->image[side])->variables) {
    const char *match = device_code_match(code_of(log, kernel->image[other])->variables, variable);
    if (match)
      g_string_append_printf(plan, " %s %s", variable, match);
  }
  return g_string_free(plan, FALSE);
}

static const char *digest_of(LaunchLog *log, const char *image, const char *name) {
  return g_hash_table_lookup(code_of(log, image)->kernels, name);
}

static void compare_builds(LaunchLog *log, WatchedKernel *kernel) {
  const char *good = digest_of(log, kernel->image[BUILD_GOOD], kernel->name[BUILD_GOOD]);
  if (good && !g_strcmp0(good, digest_of(log, kernel->image[BUILD_BAD], kernel->name[BUILD_BAD])))
    return;
  for (BuildSide side = 0; side < BUILDS; side++) {
    if (code_of(log, kernel->image[side])->has_pointers)
      trial_set_text(&kernel->obstacle, "a variable of its file holds the address of a function or "
                                        "of another variable");
    kernel->plan[side] = plan_for(log, kernel, side);
  }
}

// A kernel that is compiled at run time may get a new image of the same code in each run.
static void note_seen(LaunchLog *log, BuildSide side, const char *line) {
  g_autoptr(GPtrArray) words = list_split(line, " ");
  if (words->len != 4 || *line != LAUNCH_SEEN)
    return;
  const char *key = words->pdata[1], *image = words->pdata[2], *name = words->pdata[3];
  WatchedKernel *kernel = g_hash_table_lookup(log->by_key, key);
  if (!kernel) {
    kernel = STRUCT_NEW(WatchedKernel, .key = g_strdup(key));
    g_ptr_array_add(log->kernels, kernel);
    g_hash_table_insert(log->by_key, kernel->key, kernel);
  }
  if (!kernel->image[side]) {
    kernel->image[side] = g_strdup(image);
    kernel->name[side] = g_strdup(name);
    if (kernel->image[BUILD_GOOD] && kernel->image[BUILD_BAD])
      compare_builds(log, kernel);
  } else if (g_strcmp0(digest_of(log, image, name),
                       digest_of(log, kernel->image[side], kernel->name[side])) != 0) {
    trial_set_text(&kernel->obstacle, "several processes have different kernels of this name");
  }
}

LaunchLog *launch_log_new(const char *dir, int sm) {
  LaunchLog *log =
      STRUCT_NEW(LaunchLog, .dir = g_strdup(dir), .sm = sm, .kernels = LIST_OF(kernel_free),
                 .by_key = g_hash_table_new(g_str_hash, g_str_equal),
                 .images = TABLE_OF(device_code_free), .events = list_new());
  for (BuildSide side = 0; side < BUILDS; side++) {
    g_autofree char *text = files_read_note(dir, seen_notes[side]);
    g_autoptr(GPtrArray) lines = list_split(text, "\n");
    FOR_EACH (char, line, lines)
      note_seen(log, side, line);
  }
  return log;
}

gboolean launch_log_begin(LaunchLog *log, BuildSide side, const GPtrArray *keys, gboolean compare,
                          GError **error) {
  g_autofree char *swaps = g_build_filename(log->dir, LAUNCH_SWAPS, NULL);
  g_autofree char *events = g_build_filename(log->dir, LAUNCH_LOG, NULL);
  files_remove(swaps);
  files_remove(events);
  FOR_EACH (char, key, keys) {
    const WatchedKernel *kernel = g_hash_table_lookup(log->by_key, key);
    if (!files_write_note(swaps, key, kernel->plan[side], error))
      return FALSE;
  }
  return compare ? files_write_note(swaps, LAUNCH_COMPARE, "", error)
                 : files_make_dir(swaps, error);
}

void launch_log_end(LaunchLog *log, BuildSide side) {
  g_autofree char *text = files_read_note(log->dir, LAUNCH_LOG);
  g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
  g_ptr_array_unref(log->events);
  log->events = list_split(valid, "\n");
  FOR_EACH (char, line, log->events)
    note_seen(log, side, line);
  g_autoptr(GString) seen = g_string_new("");
  FOR_EACH (WatchedKernel, kernel, log->kernels)
    if (kernel->image[side])
      g_string_append_printf(seen, "%c %s %s %s\n", LAUNCH_SEEN, kernel->key, kernel->image[side],
                             kernel->name[side]);
  files_write_note(log->dir, seen_notes[side], seen->str, NULL);
  FOR_EACH (char, line, log->events) {
    WatchedKernel *kernel = *line == LAUNCH_NOT_SWAPPED ? launch_log_kernel(log, line + 2) : NULL;
    if (kernel)
      trial_set_text(&kernel->obstacle, line + 2 + KEY_LENGTH + 1);
  }
}

const char *launch_log_event(const LaunchLog *log, char letter) {
  FOR_EACH (char, line, log->events)
    if (*line == letter && strlen(line) > 2 + KEY_LENGTH)
      return line + 2;
  return NULL;
}

WatchedKernel *launch_log_kernel(const LaunchLog *log, const char *event) {
  g_autofree char *key = g_strndup(event, KEY_LENGTH);
  return strlen(event) > KEY_LENGTH ? g_hash_table_lookup(log->by_key, key) : NULL;
}
