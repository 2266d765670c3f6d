// The published results are an ordinary export, built into the program. They are imported into a
// database in memory, so their verdicts follow the same rules as anyone's.
#include "explain/known.h"

#include "base/assets.h"
#include "catalog/releases.h"
#include "explain/version_guard.h"
#include "model/version.h"
#include "results/results_format.h"
#include "results/results_import.h"
#include "search/verdict_text.h"

#define KNOWN_RESULTS "daemon/explain/data/known.jsonl"
enum { CLUE_BYTES = 60 };

// With a `clue`, only the rows that hold that text are read.
static GPtrArray *load(const Home *home, const char *clue, GError **error) {
  g_autoptr(GPtrArray) lines = list_split(asset_text(KNOWN_RESULTS), "\n");
  REMOVE_IF(char, line, lines,
            clue &&g_str_has_prefix(line, EXPORT_BEFORE_SUM) && !strstr(line, clue));
  g_autofree char *text = list_join(lines, "\n");
  g_autoptr(Db) db = db_open(":memory:", DB_WRITE, error);
  FILE *file = db ? fmemopen(text, strlen(text), "r") : NULL;
  const gboolean is_read = file && results_import(db, file, &(Import){0}, error);
  if (file)
    fclose(file);
  GPtrArray *answers = is_read ? verdict_query_imported(db, home) : NULL;
  if (answers)
    REMOVE_IF(ProbeVerdict, answer, answers, !releases_cover(answer->list));
  return answers;
}

GPtrArray *known_load(const Home *home, GError **error) { return load(home, NULL, error); }

// `window` is the one to lead with, or NULL.
static json_t *bug_json(const ProbeVerdict *answer, const Window *window) {
  const Verdict *verdict = answer->verdict;
  g_autoptr(json_t) all = verdict_text_json(verdict, answer->variant);
  const VersionResult *worst = window ? verdict_result(verdict, window->last_bad) : NULL;
  g_autofree char *guard =
      window ? version_guard_of_verdict(verdict, answer->list, !strcmp(answer->variant, "debug"))
             : NULL;
  g_autoptr(GPtrArray) tags = list_split(answer->tags, " ");
  json_t *bug = json_pack("{ss ss ss ss ss so so so so so}", "probe", answer->probe, "variant",
                          answer->variant, "title", answer->title, "link", answer->link, "list",
                          answer->list, "tags", json_list(tags), "workaround",
                          json_text_or_null(answer->workaround), "guard", json_text(guard), "error",
                          json_text(worst && worst->failure ? worst->failure->reason : NULL),
                          "date", json_time(verdict->latest_run));
  json_object_update_new(bug, json_pack("{ss? ss? ss? ss?}", "last_good",
                                        window ? window->last_good : NULL, "first_bad",
                                        window ? window->first_bad : NULL, "last_bad",
                                        window ? window->last_bad : NULL, "fixed_in",
                                        window ? window->fixed_in : NULL));
  static const char *const copied[] = {"status", "summary", "windows", "tested"};
  for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
    json_object_set(bug, copied[i], json_object_get(all, copied[i]));
  json_object_update(bug, verdict->series->conditions);
  return bug;
}

// The version or prefix that a word stands for in a list. The caller frees it.
static char *version_in(const char *list, const char *typed) {
  g_autofree char *clean = version_clean(typed);
  return g_strdup(releases_compiler(list, clean));
}

// A window that has some version of the prefix, or that would if that had been measured.
static const Window *window_around(const Verdict *verdict, const char *prefix) {
  FOR_EACH (Window, window, verdict->windows) {
    const gboolean starts_before = version_within(window->oldest_bad, prefix) ||
                                   version_compare(window->oldest_bad, prefix) < 0;
    if (verdict->status != STATUS_INCONCLUSIVE && starts_before &&
        (!window->fixed_in || version_within(window->last_bad, prefix) ||
         version_compare(prefix, window->last_bad) < 0))
      return window;
  }
  return NULL;
}

// A tag such as sm_120 says that the bug is of that target alone.
static gboolean concerns(const ProbeVerdict *answer, const char *arch) {
  g_autoptr(GPtrArray) targets = text_capture_all("\\b(sm_\\d+)", answer->tags);
  g_autofree char *plain = arch ? text_capture("sm_\\d+", arch, 0) : NULL;
  return !plain || !targets->len || list_has(targets, plain);
}

static void add_verdict(json_t *known, const ProbeVerdict *answer, const char *typed,
                        const char *arch) {
  const Verdict *verdict = answer->verdict;
  g_autofree char *prefix = version_in(answer->list, typed);
  g_autoptr(GPtrArray) tested = verdict_versions(verdict, COUNTS_AS_TESTED);
  REMOVE_IF(char, each, tested,
            !version_within(each, prefix) || verdict->status == STATUS_INCONCLUSIVE);
  // What ran on one GPU says nothing sure of another.
  const gboolean other_gpu =
      arch && verdict->stage == STAGE_RUN &&
      !g_str_has_prefix(json_get_text(verdict->series->conditions, "arch"), arch);
  const gboolean is_measured = tested->len && !other_gpu;
  const Window *window = window_around(verdict, prefix);
  if (!window && is_measured) {
    json_count(known, "unaffected", 1);
    return;
  }
  json_t *bug = bug_json(answer, window);
  REMOVE_IF(char, each, tested, verdict_result(verdict, each)->counts_as != COUNTS_AS_BAD);
  json_object_update_new(
      bug, json_pack("{sb so}", "measured", is_measured, "fails_on", json_list(tested)));
  json_array_append_new(json_object_get(known, window ? "bugs" : "unmeasured"), bug);
}

// The releases of each list, within `typed` or for NULL all, that no probe was measured on.
static void add_never_measured(json_t *lists, const GPtrArray *known, const char *typed) {
  static const char *const names[] = {LIST_NVCC, LIST_NVRTC};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *prefix = typed ? version_in(names[i], typed) : NULL;
    g_autoptr(GPtrArray) versions = releases_versions(names[i]);
    REMOVE_IF(char, each, versions, prefix && !version_within(each, prefix));
    gboolean any_measured = FALSE;
    FOR_EACH (ProbeVerdict, answer, known) {
      FOR_EACH (VersionResult, result, answer->verdict->results) {
        if (strcmp(answer->list, names[i]) != 0)
          break;
        any_measured |= !prefix || version_within(result->version, prefix);
        REMOVE_IF(char, each, versions, !strcmp(each, result->version));
      }
    }
    if (!versions->len && !any_measured && prefix)
      list_add(versions, prefix);
    g_autoptr(GPtrArray) all = json_get_list(lists, names[i]);
    FOR_EACH (char, version, versions)
      list_add_once(all, version);
    json_object_set_new(lists, names[i], json_list(all));
  }
}

json_t *known_of_version(const GPtrArray *known, const char *version, const char *arch,
                         GError **error) {
  g_autofree char *clean = version ? version_clean(version) : NULL;
  if (clean && !text_matches("\\A\\d\\d(\\.\\d+){0,2}\\z", clean))
    return error_null(error, "'%s' is no CUDA version; write it like 12.8, 12.8.1 or 12.8.93",
                      version);
  json_t *json =
      json_pack("{ss so so s[] s[] si s{}}", "origin", KNOWN_ORIGIN, "version", json_text(clean),
                "arch", json_text(arch), "bugs", "unmeasured", "unaffected", 0, "never_measured");
  add_never_measured(json_object_get(json, "never_measured"), known, version);
  FOR_EACH (ProbeVerdict, answer, known) {
    const GPtrArray *windows = answer->verdict->windows;
    if (!concerns(answer, arch))
      continue;
    if (version)
      add_verdict(json, answer, version, arch);
    else if (answer->verdict->status == STATUS_INCONCLUSIVE)
      json_array_append_new(json_object_get(json, "unmeasured"), bug_json(answer, NULL));
    else if (windows->len)
      json_array_append_new(json_object_get(json, "bugs"),
                            bug_json(answer, windows->pdata[windows->len - 1]));
  }
  return json;
}

// The bugs of `own` that `other` does not have.
static json_t *bugs_only_in(const json_t *own, const json_t *other) {
  json_t *only = json_array();
  FOR_JSON (bug, own, "bugs") {
    gboolean is_shared = FALSE;
    FOR_JSON (each, other, "bugs")
      is_shared |= json_says(each, "probe", json_get_text(bug, "probe")) &&
                   json_says(each, "variant", json_get_text(bug, "variant"));
    if (!is_shared)
      json_array_append(only, bug);
  }
  return only;
}

json_t *known_between(const GPtrArray *known, const char *from, const char *to) {
  g_autoptr(json_t) before = known_of_version(known, from, NULL, NULL);
  g_autoptr(json_t) after = known_of_version(known, to, NULL, NULL);
  if (!before || !after)
    return NULL;
  json_t *never = json_object_get(before, "never_measured");
  add_never_measured(never, known, to);
  return json_pack("{ss so so sO}", "origin", KNOWN_ORIGIN, "breaks", bugs_only_in(after, before),
                   "fixes", bugs_only_in(before, after), "never_measured", never);
}

// The window in which `ours` fails as `theirs` does, unless the two disagree on any version.
static const Window *window_like(const Verdict *ours, const Verdict *theirs) {
  const Window *window = NULL;
  FOR_EACH (VersionResult, their, theirs->results) {
    const VersionResult *our = verdict_result(ours, their->version);
    if (!our || our->counts_as > COUNTS_AS_BAD || their->counts_as > COUNTS_AS_BAD)
      continue;
    if (our->counts_as != their->counts_as)
      return NULL;
    if (our->failure && their->failure &&
        signatures_agree(our->failure->signature, their->failure->signature))
      window = window_around(ours, our->version);
  }
  return window;
}

json_t *known_like(const Home *home, const ProbeVerdict *answer) {
  const Verdict *verdict = answer->verdict;
  json_t *bugs = json_array();
  const gboolean has_boundary =
      verdict->status == STATUS_REGRESSED || verdict->status == STATUS_FIXED;
  const Window *newest = has_boundary && releases_cover(answer->list)
                             ? verdict->windows->pdata[verdict->windows->len - 1]
                             : NULL;
  const Tally *failure = newest ? verdict_result(verdict, newest->last_bad)->failure : NULL;
  // Any slowdown or timeout has the same signature, which is then no diagnostic.
  if (!failure || !strchr(failure->signature, ' '))
    return bugs;
  g_autofree char *clue =
      g_strndup(failure->signature, MIN(strcspn(failure->signature, "\"\\"), CLUE_BYTES));
  g_autoptr(GPtrArray) known =
      strstr(asset_text(KNOWN_RESULTS), clue) ? load(home, clue, NULL) : NULL;
  for (guint i = 0; known && i < known->len; i++) {
    const ProbeVerdict *ours = known->pdata[i];
    const Window *window =
        strcmp(ours->list, answer->list) ? NULL : window_like(ours->verdict, verdict);
    if (window && strcmp(ours->probe, answer->probe) != 0)
      json_array_append_new(bugs, bug_json(ours, window));
  }
  return bugs;
}

void known_add_like(json_t *verdict, const Home *home, const ProbeVerdict *answer) {
  g_autoptr(json_t) bugs = known_like(home, answer);
  if (json_array_size(bugs))
    json_object_set(verdict, "known", bugs);
}
