#include "base/activity.h"

#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/scratch.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define FILE_NAME "activity.json"

enum { PAUSE_US = 500000 };

static GMutex lock;
static char *path;
static json_t *report;
static gint64 written;

void activity_publish(const char *scratch) {
  HOLD(&lock);
  g_free(path);
  json_decref(report);
  path = scratch ? g_build_filename(scratch, FILE_NAME, NULL) : NULL;
  report = scratch ? json_pack("{si}", "pid", (int)getpid()) : NULL;
}

void activity_set(const char *name, json_t *value, gboolean urgent) {
  HOLD(&lock);
  json_object_set_new(report, name, value);
  if (!path || (!urgent && g_get_monotonic_time() - written < PAUSE_US))
    return;
  written = g_get_monotonic_time();
  json_object_set_new(report, "updated", json_time(g_get_real_time()));
  json_count(report, "beat", 1);
  // It is only for show, so it is not worth waiting for the disk.
  g_autofree char *next = g_strconcat(path, ".next", NULL);
  if (json_dump_file(report, next, 0) == 0)
    g_rename(next, path);
}

json_t *activity_read(const char *temp) {
  json_t *reports = json_array();
  g_autoptr(GPtrArray) files = list_new();
  files_glob(files, temp, "*/" FILE_NAME);
  FOR_EACH (char, file, files) {
    g_autofree char *dir = g_path_get_dirname(file);
    if (scratch_is_live(dir))
      json_array_append_new(reports, json_load_file(file, 0, NULL));
  }
  return reports;
}
