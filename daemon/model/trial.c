#include "model/trial.h"

#include "model/cuda_errors.h"
#include "model/output.h"

enum { LONGEST_LOG = 32768, SHORTEST_CUT = 140, CUT_SLACK = 8, MOST_SUSPECT_LINES = 100 };

const char *const outcome_names[] = {"waiting", "pass", "fail", "skip", "error", NULL};
const char *const stage_names[] = {"compile", "run", NULL};
const char *const kind_names[] = {
    "",           "compile-error", "crash", "timeout", "out-of-memory", "limit",
    "cuda-error", "wrong-result",  "exit",  "slower",  "missing",       "no-gpu",
    NULL};

Trial *trial_new(Stage stage) {
  return STRUCT_NEW(Trial, .uid = g_uuid_string_random(), .at = g_get_real_time(),
                    .machine = g_strdup(g_get_host_name()), .outcome = OUTCOME_PASS, .stage = stage,
                    .reason = g_strdup(""), .signature = g_strdup(""), .alone = TRUE,
                    .command = g_strdup(""), .log = g_strdup(""), .metrics = json_object(),
                    .loaded = json_array());
}

void trial_free(Trial *trial) {
  if (!trial)
    return;
  json_decref(trial->metrics);
  json_decref(trial->loaded);
  json_decref(trial->read);
  FREE_ALL(trial->lacks, trial->uid, trial->machine, trial->reason, trial->signature,
           trial->command, trial->log, trial);
}

void trial_set_text(char **member, const char *text) {
  char *copy = g_utf8_make_valid(text, -1);
  g_free(*member);
  *member = copy;
}

void trial_set_log(Trial *trial, const char *output) {
  g_autofree char *log = text_abridge(output, LONGEST_LOG);
  const gboolean is_compared = trial->outcome == OUTCOME_PASS && trial->stage == STAGE_RUN;
  g_autofree char *digest =
      is_compared && strlen(output) > LONGEST_LOG ? output_digest_line(output) : NULL;
  g_autofree char *whole = digest ? g_strconcat(log, "\n", digest, "\n", NULL) : NULL;
  trial_set_text(&trial->log, whole ? whole : log);
}

static void conclude(Trial *trial, Outcome outcome, Kind kind, const char *reason) {
  g_autofree char *line = text_printable(reason);
  // The path to a toolkit's headers would fill most of the line. The log has it.
  text_edit(&line, "^/\\S*/(targets/[\\w-]+|nvidia/cu(\\d+|da_\\w+))/include/", "");
  trial->outcome = outcome;
  trial->kind = kind;
  trial->symptom = FALSE;
  g_clear_pointer(&trial->lacks, g_free);
  trial_set_text(&trial->reason, line);
  trial_set_text(&trial->signature, "");
}

void trial_set_aside(Trial *trial, Outcome outcome, const char *format, ...) {
  g_autofree char *reason = FORMATTED(format);
  conclude(trial, outcome, KIND_NONE, reason);
}

// A diagnostic without what drifts between versions of one failure: places, paths, temporary
// names and numbers.
static char *normalise(const char *diagnostic) {
  static const char *const edits[][2] = {
      {"^\\S+?(\\(\\d+\\)|(:\\d+)+): *", ""},
      // Temporary files: nvcc's, GCC's, mktemp's and Python's, then any without an extension.
      {"tmpxft_[0-9a-f]+_[0-9a-f]+", "tmpxft_0"},
      {"\\bcc[A-Za-z0-9]{6}(?=\\.(o|s|ii|res|ltrans\\w*)\\b)|\\btmp\\.[A-Za-z0-9]{10}\\b|"
       "(?<=/)tmp[a-z0-9_]{8}\\b|/tmp/([^\\s\"']*/)?([\\w-]+\\.)?[\\w-]{6,}(?![\\w./-])",
       "TMP"},
      {"[^\\s\"']*/", ""},
      // Hashes, which nvcc also puts in the names of static and anonymous things.
      {"\\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\\b|"
       "(?<![A-Za-z0-9])(?=[a-f]*\\d)[0-9a-f]{7,}(?![A-Za-z0-9])",
       "0"},
      {"0x[0-9a-fA-F]+|\\d+([._]\\d+)*", "N"},
      {"\\s+", " "},
  };
  char *text = g_strdup(diagnostic);
  for (size_t i = 0; i < G_N_ELEMENTS(edits); i++)
    text_edit(&text, edits[i][0], edits[i][1]);
  return g_strstrip(text);
}

void trial_skip_missing(Trial *trial, const char *format, ...) {
  g_autofree char *reason = FORMATTED(format);
  conclude(trial, OUTCOME_SKIP, KIND_MISSING, reason);
  g_autofree char *diagnostic = normalise(trial->reason);
  g_free(trial->signature);
  trial->signature = g_strdup_printf("%s: %s", kind_names[KIND_MISSING], diagnostic);
}

void trial_skip_no_gpu(Trial *trial) {
  conclude(trial, OUTCOME_SKIP, KIND_NO_GPU, "it compiles, and needs a GPU to run");
}

void trial_note_suspect_lines(Trial *trial, const GPtrArray *lines) {
  if (trial->outcome != OUTCOME_PASS || !lines->len)
    return;
  g_autoptr(GPtrArray) signatures = list_new();
  FOR_EACH (char, line, lines) {
    g_autofree char *printable = text_printable(line);
    g_autofree char *signature = normalise(printable);
    if (signatures->len < MOST_SUSPECT_LINES)
      list_add_once(signatures, signature);
  }
  list_sort(signatures, strcmp);
  g_autofree char *joined = list_join(signatures, "\n");
  trial_set_text(&trial->signature, joined);
  g_autofree char *first = text_printable(lines->pdata[0]);
  trial_set_text(&trial->reason, first);
}

char *trial_describe_suspect_line(const char *reason, const char *line) {
  g_autofree char *first = normalise(reason);
  return g_strconcat("it exits 0, but prints: ", !strcmp(first, line) ? reason : line, NULL);
}

void trial_fail(Trial *trial, Kind kind, const char *reason) {
  conclude(trial, OUTCOME_FAIL, kind, reason);
  const int code = kind == KIND_CUDA_ERROR ? cuda_error_find(trial->reason) : 0;
  g_free(trial->signature);
  if (code > 0) {
    trial->signature = g_strdup_printf("%s %d", kind_names[kind], code);
  } else if (kind == KIND_TIMEOUT || kind == KIND_OUT_OF_MEMORY || kind == KIND_SLOWER) {
    trial->signature = g_strdup(kind_names[kind]);
  } else {
    g_autofree char *diagnostic = normalise(trial->reason);
    trial->signature = g_strdup_printf("%s: %s", kind_names[kind], diagnostic);
  }
}

void trial_check_limit(Trial *trial, const char *name, double value, double most) {
  if (trial->outcome == OUTCOME_PASS && value > most) {
    g_autofree char *reason = g_strdup_printf("%s is %g, over the limit of %g", name, value, most);
    trial_fail(trial, KIND_LIMIT, reason);
  }
}

void trial_match_symptom(Trial *trial, const GRegex *symptom, const char *output) {
  trial->symptom = FALSE;
  if (!symptom || !outcome_is_evidence(trial->outcome))
    return;
  const gboolean failed = trial->outcome == OUTCOME_FAIL;
  const char *const texts[] = {output, failed ? trial->reason : ""};
  g_autoptr(GError) error = NULL;
  gboolean found = FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS(texts) && !found && !error; i++)
    found = g_regex_match_full(symptom, texts[i], -1, 0, 0, NULL, &error);
  if (error)
    trial_set_aside(trial, OUTCOME_ERROR, "cannot tell whether the symptom shows; simplify it (%s)",
                    error->message);
  else
    trial->symptom = failed && found;
}

gboolean signatures_agree(const char *a, const char *b) {
  const size_t shorter = MIN(strlen(a), strlen(b));
  return shorter < SHORTEST_CUT ? !strcmp(a, b) : !strncmp(a, b, shorter - CUT_SLACK);
}

gboolean outcome_is_evidence(Outcome outcome) {
  return outcome == OUTCOME_PASS || outcome == OUTCOME_FAIL;
}

gboolean outcome_outranks(Outcome a, Outcome b) {
  static const int ranks[] = {[OUTCOME_WAITING] = 0,
                              [OUTCOME_ERROR] = 1,
                              [OUTCOME_SKIP] = 2,
                              [OUTCOME_PASS] = 3,
                              [OUTCOME_FAIL] = 4};
  return ranks[a] > ranks[b];
}

GRegex *symptom_compile(const char *pattern, GError **error) {
  return pattern && *pattern ? g_regex_new(pattern, G_REGEX_MULTILINE, 0, error) : NULL;
}

json_t *trial_to_json(const Trial *trial) {
  return json_pack("{ss sI so ss ss ss ss ss sb sb ss ss sO sO ss* sO*}", "uid", trial->uid, "at",
                   (json_int_t)trial->at, "machine", json_text(trial->machine), "outcome",
                   outcome_names[trial->outcome], "stage", stage_names[trial->stage], "kind",
                   kind_names[trial->kind], "reason", trial->reason, "signature", trial->signature,
                   "symptom", trial->symptom, "alone", trial->alone, "command", trial->command,
                   "log", trial->log, "metrics", trial->metrics, "loaded", trial->loaded, "lacks",
                   trial->lacks, "read", trial->read);
}

static gboolean kind_fits(Outcome outcome, Kind kind) {
  if (kind == KIND_MISSING || kind == KIND_NO_GPU)
    return outcome == OUTCOME_SKIP;
  return (outcome == OUTCOME_FAIL) == (kind != KIND_NONE);
}

Trial *trial_from_json(const json_t *json) {
  const int outcome = text_index(json_get_text(json, "outcome"), outcome_names);
  const int stage = text_index(json_get_text(json, "stage"), stage_names);
  const int kind = text_index(json_get_text(json, "kind"), kind_names);
  json_t *metrics = json_object_get(json, "metrics"), *loaded = json_object_get(json, "loaded");
  if (outcome <= OUTCOME_WAITING || stage < 0 || kind < 0 ||
      !kind_fits((Outcome)outcome, (Kind)kind) || !*json_get_text(json, "uid") ||
      !json_is_object(metrics) || !json_is_array(loaded))
    return NULL;
  return STRUCT_NEW(
      Trial, .uid = g_strdup(json_get_text(json, "uid")), .at = json_get_integer(json, "at"),
      .machine = g_strdup(json_get_text(json, "machine")), .outcome = (Outcome)outcome,
      .stage = (Stage)stage, .kind = (Kind)kind, .reason = g_strdup(json_get_text(json, "reason")),
      .signature = g_strdup(json_get_text(json, "signature")),
      .symptom = json_get_flag(json, "symptom"), .alone = json_get_flag(json, "alone"),
      .command = g_strdup(json_get_text(json, "command")),
      .log = g_strdup(json_get_text(json, "log")), .metrics = json_deep_copy(metrics),
      .loaded = json_deep_copy(loaded),
      .lacks = g_strdup(json_string_value(json_object_get(json, "lacks"))),
      .read = json_incref(json_object_get(json, "read")));
}

Trial *trial_copy(const Trial *trial) {
  g_autoptr(json_t) json = trial_to_json(trial);
  return trial_from_json(json);
}
