#include "web/request.h"
#include "db/questions.h"
#include "explain/known.h"

#include <microhttpd.h>

void request_clear(Request *request) {
  g_clear_pointer(&request->verdicts, g_ptr_array_unref);
  g_clear_pointer(&request->problems, g_ptr_array_unref);
  g_clear_pointer(&request->known, g_ptr_array_unref);
  g_clear_pointer(&request->links, g_ptr_array_unref);
  g_clear_pointer(&request->redaction, redaction_free);
  g_clear_pointer(&request->db, db_close);
}

gboolean request_open(Request *request, GError **error) {
  if (!request->db)
    request->db = db_open(request->site->home->database, DB_READ, error);
  return request->db != NULL;
}

gboolean request_verdicts(Request *request, GError **error) {
  if (!request->problems && request_open(request, error)) {
    request->problems = list_new();
    request->verdicts = verdict_query_all(request->db, request->site->home,
                                          &(VerdictQuery){.probes_dir = request->site->probes_dir},
                                          request->problems, error);
  }
  return request->verdicts != NULL;
}

const GPtrArray *request_known(Request *request, GError **error) {
  if (!request->known)
    request->known = known_load(request->site->home, error);
  return request->known;
}

void request_redact(const Request *request, json_t *json) {
  if (request->redaction)
    redaction_apply_to_json(request->redaction, json);
}

const char *request_param(const Request *request, const char *name) {
  const char *value = g_hash_table_lookup(request->params, name);
  return value ? value : "";
}

GPtrArray *request_probe_as(Request *request, const char *name, const char *axis,
                            gboolean as_written, GError **error) {
  const VerdictQuery query = {.probes_dir = request->site->probes_dir,
                              .axis = axis,
                              .names_only = TRUE,
                              .as_written = as_written};
  gboolean unknown = FALSE;
  GPtrArray *verdicts =
      verdict_query_probe(request->db, request->site->home, &query, name, &unknown, error);
  request->malformed = !verdicts && !unknown && db_check(request->db, NULL);
  if (unknown || request->malformed)
    request->refusal = MHD_HTTP_NOT_FOUND;
  return verdicts;
}

static gboolean repeats(const ProbeVerdict *item, const GPtrArray *verdicts) {
  FOR_EACH (ProbeVerdict, other, verdicts)
    if (other->row == item->row && !strcmp(other->list, item->list) &&
        json_equal(other->verdict->series->conditions, item->verdict->series->conditions))
      return TRUE;
  return FALSE;
}

GPtrArray *request_probe(Request *request, const char *axis, GError **error) {
  GPtrArray *verdicts = request_probe_as(request, request->names[0], axis, TRUE, error);
  const ProbeVerdict *first = verdicts ? verdicts->pdata[0] : NULL;
  g_autoptr(LastQuestion) last =
      first ? questions_last(request->db, first->probe, first->path) : NULL;
  g_autoptr(GPtrArray) asked = last && (*last->options || *last->axis)
                                   ? request_probe_as(request, request->names[0], axis, FALSE, NULL)
                                   : NULL;
  for (guint i = 0; asked && i < asked->len; i++) {
    const ProbeVerdict *item = asked->pdata[i];
    if (item->verdict->results->len && !repeats(item, verdicts))
      g_ptr_array_add(verdicts, g_ptr_array_steal_index(asked, i--));
  }
  return verdicts;
}
