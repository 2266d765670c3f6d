#include "web/visit.h"

#include "base/list.h"

#include <microhttpd.h>
#include <string.h>

void visit_clear(Visit *visit) {
  g_clear_pointer(&visit->entries, g_ptr_array_unref);
  g_clear_pointer(&visit->problems, g_ptr_array_unref);
  g_clear_pointer(&visit->links, g_ptr_array_unref);
  g_clear_pointer(&visit->db, db_close);
}

gboolean visit_open(Visit *visit, GError **error) {
  if (!visit->db)
    visit->db = db_open(visit->site->home->database, DB_READ, error);
  return visit->db != NULL;
}

gboolean visit_board(Visit *visit, GError **error) {
  if (!visit->problems) {
    visit->problems = list_new();
    visit->entries =
        board_all(visit->db, visit->site->home,
                  &(BoardQuery){.probes_dir = visit->site->probes_dir}, visit->problems, error);
  }
  return visit->entries != NULL;
}

const char *visit_param(const Visit *visit, const char *name) {
  const char *value = g_hash_table_lookup(visit->params, name);
  return value ? value : "";
}

GPtrArray *visit_probe_as(Visit *visit, const char *axis, gboolean as_written, GError **error) {
  const BoardQuery query = {.probes_dir = visit->site->probes_dir,
                            .axis = axis,
                            .names_only = TRUE,
                            .as_written = as_written};
  gboolean unknown = FALSE;
  GPtrArray *entries =
      board_probe(visit->db, visit->site->home, &query, visit->names[0], &unknown, error);
  visit->malformed = !entries && !unknown && db_check(visit->db, NULL);
  if (unknown || visit->malformed)
    visit->refusal = MHD_HTTP_NOT_FOUND;
  return entries;
}

static gboolean repeats(const Entry *entry, const GPtrArray *entries) {
  FOR_EACH (Entry, other, entries)
    if (other->row == entry->row && !strcmp(other->list, entry->list) &&
        json_equal(other->verdict->series->held, entry->verdict->series->held))
      return TRUE;
  return FALSE;
}

GPtrArray *visit_probe(Visit *visit, const char *axis, GError **error) {
  GPtrArray *entries = visit_probe_as(visit, axis, TRUE, error);
  g_autoptr(GPtrArray) asked = entries ? visit_probe_as(visit, axis, FALSE, NULL) : NULL;
  for (guint i = 0; asked && i < asked->len; i++) {
    const Entry *entry = asked->pdata[i];
    if (entry->verdict->readings->len && !repeats(entry, entries))
      g_ptr_array_add(entries, g_ptr_array_steal_index(asked, i--));
  }
  return entries;
}
