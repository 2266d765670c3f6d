#include "web/request.h"

#include "base/list.h"

#include <microhttpd.h>
#include <string.h>

void request_clear(Request *request) {
  g_clear_pointer(&request->entries, g_ptr_array_unref);
  g_clear_pointer(&request->problems, g_ptr_array_unref);
  g_clear_pointer(&request->links, g_ptr_array_unref);
  g_clear_pointer(&request->db, db_close);
}

gboolean request_open(Request *request, GError **error) {
  if (!request->db)
    request->db = db_open(request->site->home->database, DB_READ, error);
  return request->db != NULL;
}

gboolean request_verdicts(Request *request, GError **error) {
  if (!request->problems) {
    request->problems = list_new();
    request->entries = verdict_query_all(request->db, request->site->home,
                                         &(VerdictQuery){.probes_dir = request->site->probes_dir},
                                         request->problems, error);
  }
  return request->entries != NULL;
}

const char *request_param(const Request *request, const char *name) {
  const char *value = g_hash_table_lookup(request->params, name);
  return value ? value : "";
}

GPtrArray *request_probe_as(Request *request, const char *axis, gboolean as_written,
                            GError **error) {
  const VerdictQuery query = {.probes_dir = request->site->probes_dir,
                              .axis = axis,
                              .names_only = TRUE,
                              .as_written = as_written};
  gboolean unknown = FALSE;
  GPtrArray *entries = verdict_query_probe(request->db, request->site->home, &query,
                                           request->names[0], &unknown, error);
  request->malformed = !entries && !unknown && db_check(request->db, NULL);
  if (unknown || request->malformed)
    request->refusal = MHD_HTTP_NOT_FOUND;
  return entries;
}

static gboolean repeats(const ProbeVerdict *entry, const GPtrArray *entries) {
  FOR_EACH (ProbeVerdict, other, entries)
    if (other->row == entry->row && !strcmp(other->list, entry->list) &&
        json_equal(other->verdict->series->conditions, entry->verdict->series->conditions))
      return TRUE;
  return FALSE;
}

GPtrArray *request_probe(Request *request, const char *axis, GError **error) {
  GPtrArray *entries = request_probe_as(request, axis, TRUE, error);
  g_autoptr(GPtrArray) asked = entries ? request_probe_as(request, axis, FALSE, NULL) : NULL;
  for (guint i = 0; asked && i < asked->len; i++) {
    const ProbeVerdict *entry = asked->pdata[i];
    if (entry->verdict->results->len && !repeats(entry, entries))
      g_ptr_array_add(entries, g_ptr_array_steal_index(asked, i--));
  }
  return entries;
}
