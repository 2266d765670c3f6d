#include "model/isolation.h"

Isolation *isolation_new(void) { return isolation_from_json(NULL); }

void isolation_free(Isolation *isolation) {
  if (!isolation)
    return;
  UNREF_LISTS(isolation->files, isolation->kernels, isolation->findings);
  FREE_ALL(isolation->name, isolation->list, isolation->good, isolation->bad, isolation->arch,
           isolation->at, isolation->workaround, isolation->probe, isolation->stopped, isolation);
}

json_t *isolation_to_json(const Isolation *isolation) {
  return json_pack(
      "{so so so so so so so so so so so so ss sb si}", "name", json_text(isolation->name), "arch",
      json_text(isolation->arch), "list", json_text(isolation->list), "good",
      json_text(isolation->good), "bad", json_text(isolation->bad), "at", json_text(isolation->at),
      "files", json_list(isolation->files), "kernels", json_list(isolation->kernels), "findings",
      json_list(isolation->findings), "workaround", json_text(isolation->workaround), "probe",
      json_text(isolation->probe), "stopped", json_text(isolation->stopped), "component",
      culprit_names[isolation->component], "undefined_behaviour", isolation->undefined_behaviour,
      "runs", (int)isolation->runs);
}

static char *text_or_null(const json_t *json, const char *key) {
  return g_strdup(json_string_value(json_object_get(json, key)));
}

Isolation *isolation_from_json(const json_t *json) {
  const int component = text_index(json_get_text(json, "component"), culprit_names);
  return STRUCT_NEW(
      Isolation, .name = g_strdup(json_get_text(json, "name")),
      .list = g_strdup(json_get_text(json, "list")), .good = g_strdup(json_get_text(json, "good")),
      .bad = g_strdup(json_get_text(json, "bad")), .at = g_strdup(json_get_text(json, "at")),
      .arch = g_strdup(json_get_text(json, "arch")), .files = json_get_list(json, "files"),
      .kernels = json_get_list(json, "kernels"), .findings = json_get_list(json, "findings"),
      .workaround = text_or_null(json, "workaround"), .probe = text_or_null(json, "probe"),
      .stopped = text_or_null(json, "stopped"), .component = (Culprit)MAX(component, 0),
      .undefined_behaviour = json_get_flag(json, "undefined_behaviour"),
      .runs = (guint)json_get_integer(json, "runs"));
}
