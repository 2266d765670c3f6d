// An ack names a failing version and the signature that it failed with. It holds while that version
// is in the open window and the newest version fails alike. So it outlasts new versions and a
// narrower boundary, and lapses when the error changes, or a fix is followed by a new regression.
#include "results/triage.h"

#include "db/notes.h"

static const Window *open_window(const Verdict *verdict) {
  const gboolean is_open = verdict->status == STATUS_REGRESSED || verdict->status == STATUS_BAD ||
                           verdict->doubt == DOUBT_SLOPE;
  return is_open ? verdict->windows->pdata[verdict->windows->len - 1] : NULL;
}

const VersionResult *triage_open_failure(const Verdict *verdict) {
  const Window *window = open_window(verdict);
  const VersionResult *newest = NULL;
  // A flaky failure need not have shown on each version of its window.
  FOR_EACH (VersionResult, result, verdict->results)
    if (window && result->failure && result->counts_as == COUNTS_AS_BAD)
      newest = result;
  return newest;
}

static json_t *failure_json(const ProbeVerdict *answer, const VersionResult *open) {
  return json_pack("{ss ss ss ss ss}", "variant", answer->variant, "list", answer->list, "gpu",
                   json_get_text(answer->verdict->series->conditions, "gpu"), "version",
                   open->version, "signature", open->failure->signature);
}

json_t *triage_failures(const GPtrArray *answers) {
  json_t *failures = json_array();
  FOR_EACH (ProbeVerdict, answer, answers) {
    const VersionResult *open = triage_open_failure(answer->verdict);
    if (open)
      json_array_append_new(failures, failure_json(answer, open));
  }
  return failures;
}

static gboolean covers(const json_t *then, const ProbeVerdict *answer, const VersionResult *open) {
  const Verdict *verdict = answer->verdict;
  const char *version = json_get_text(then, "version");
  return json_says(then, "variant", answer->variant) && json_says(then, "list", answer->list) &&
         json_says(then, "gpu", json_get_text(verdict->series->conditions, "gpu")) &&
         signatures_agree(json_get_text(then, "signature"), open->failure->signature) &&
         order_compare(verdict->series->order, open_window(verdict)->oldest_bad, version) <= 0;
}

json_t *triage_ack(Db *db, const ProbeVerdict *answer) {
  const VersionResult *open = triage_open_failure(answer->verdict);
  g_autoptr(json_t) ack = open ? notes_ack(db, answer->probe) : NULL;
  FOR_JSON (then, ack, "failures") {
    if (!open || !covers(then, answer, open))
      continue;
    json_object_set_new(ack, "at", json_time(json_get_integer(ack, "at")));
    json_object_del(ack, "failures");
    return g_steal_pointer(&ack);
  }
  return NULL;
}
