// Each struct has a table of its members, and reading, writing and freeing all follow that table.
// So a new member of the JSON is one field and one row.
#include "model/explanation.h"

const char *const question_names[] = {"regression", "fix", "variants", "failure", "open", NULL};
const char *const culprit_names[] = {"unknown",   "headers",   "ptxas",         "nvlink",
                                     "fatbinary", "libraries", "front-end",     "linker",
                                     "driver",    "flags",     "host-compiler", NULL};
static const char *const header_names[] = {"", "cccl", "toolkit", NULL};
const char *const compile_stage_names[] = {"",          "options",       "preprocessor", "cudafe++",
                                           "cicc",      "host-compiler", "nvrtc",        "ptxas",
                                           "fatbinary", "nvlink",        "linker",       NULL};
static const char *const result_names[] = {"not-run", "waiting",           "passes",
                                           "fails",   "fails-differently", NULL};

typedef enum {
  AS_TEXT,         // char *, never NULL
  AS_TEXT_OR_NULL, // char *
  AS_TEXTS,        // GPtrArray of char *
  AS_FLAG,         // gboolean
  AS_COUNT,        // guint
  AS_ID,           // gint64; 0 is null
  AS_NAME,         // an enumeration with `names`; the name "" is null
  AS_NAMES,        // a guint with a bit for each of `names`
  AS_OBJECT,       // json_t *, or NULL
  AS_STRUCT,       // a pointer to a struct with `members`, or NULL
  AS_STRUCTS,      // a GPtrArray of those
} MemberType;

// A table ends with a row that has no key, and whose offset is the size of the struct.
typedef struct Member {
  const char *key;
  size_t offset;
  MemberType type;
  const char *const *names;
  const struct Member *members;
} Member;

#define MEMBER(Struct, field, ...)                                                                 \
  { #field, offsetof(Struct, field), .type = __VA_ARGS__ }

static const Member side_members[] = {MEMBER(ExplainedSide, version, AS_TEXT),
                                      MEMBER(ExplainedSide, variant, AS_TEXT),
                                      {.offset = sizeof(ExplainedSide)}};

static const Member failure_members[] = {
    MEMBER(ExplainedFailure, stage, AS_NAME, .names = stage_names),
    MEMBER(ExplainedFailure, kind, AS_NAME, .names = kind_names),
    MEMBER(ExplainedFailure, reason, AS_TEXT),
    {.offset = sizeof(ExplainedFailure)}};

static const Member claim_members[] = {
    MEMBER(Claim, text, AS_TEXT), MEMBER(Claim, experiments, AS_TEXTS), {.offset = sizeof(Claim)}};

static const Member experiment_members[] = {
    MEMBER(ExperimentSummary, name, AS_TEXT),
    MEMBER(ExperimentSummary, description, AS_TEXT),
    MEMBER(ExperimentSummary, result, AS_NAME, .names = result_names),
    MEMBER(ExperimentSummary, reason, AS_TEXT_OR_NULL),
    MEMBER(ExperimentSummary, passes, AS_COUNT),
    MEMBER(ExperimentSummary, failures, AS_COUNT),
    MEMBER(ExperimentSummary, cell, AS_ID),
    {.offset = sizeof(ExperimentSummary)}};

static const Member diff_members[] = {
    MEMBER(CodeDiff, lines, AS_TEXTS), MEMBER(CodeDiff, note, AS_TEXT_OR_NULL),
    MEMBER(CodeDiff, code, AS_TEXT),   MEMBER(CodeDiff, good, AS_TEXT),
    MEMBER(CodeDiff, bad, AS_TEXT),    {.offset = sizeof(CodeDiff)}};

static const Member explanation_members[] = {
    MEMBER(Explanation, probe, AS_TEXT),
    MEMBER(Explanation, variant, AS_TEXT),
    MEMBER(Explanation, axis, AS_TEXT),
    MEMBER(Explanation, list, AS_TEXT),
    MEMBER(Explanation, question, AS_NAME, .names = question_names),
    MEMBER(Explanation, good, AS_STRUCT, .members = side_members),
    MEMBER(Explanation, bad, AS_STRUCT, .members = side_members),
    MEMBER(Explanation, component, AS_NAME, .names = culprit_names),
    MEMBER(Explanation, summary, AS_TEXT),
    MEMBER(Explanation, complete, AS_FLAG),
    MEMBER(Explanation, waiting, AS_COUNT),
    MEMBER(Explanation, packed, AS_COUNT),
    {"held", offsetof(Explanation, conditions), .type = AS_OBJECT},
    MEMBER(Explanation, failure, AS_STRUCT, .members = failure_members),
    MEMBER(Explanation, stage, AS_NAME, .names = compile_stage_names),
    MEMBER(Explanation, undefined_behaviour, AS_FLAG),
    MEMBER(Explanation, flags, AS_TEXTS),
    MEMBER(Explanation, workarounds, AS_TEXTS),
    MEMBER(Explanation, drivers, AS_TEXTS),
    MEMBER(Explanation, claims, AS_STRUCTS, .members = claim_members),
    MEMBER(Explanation, experiments, AS_STRUCTS, .members = experiment_members),
    MEMBER(Explanation, diffs, AS_STRUCTS, .members = diff_members),
    MEMBER(Explanation, commits, AS_OBJECT),
    MEMBER(Explanation, at, AS_TEXT),
    MEMBER(Explanation, options, AS_TEXT),
    MEMBER(Explanation, suspects, AS_NAMES, .names = culprit_names),
    MEMBER(Explanation, headers, AS_NAME, .names = header_names),
    MEMBER(Explanation, library, AS_TEXT_OR_NULL),
    MEMBER(Explanation, tools, AS_TEXT_OR_NULL),
    {.offset = sizeof(Explanation)}};

#define FIELD(Type) G_STRUCT_MEMBER(Type, object, member->offset)

static void free_struct(const Member *member, void *object) {
  for (; object && member->key; member++) {
    if (member->type == AS_TEXT || member->type == AS_TEXT_OR_NULL)
      g_free(FIELD(char *));
    else if (member->type == AS_OBJECT)
      json_decref(FIELD(json_t *));
    else if (member->type == AS_STRUCT)
      free_struct(member->members, FIELD(void *));
    else if (member->type == AS_STRUCTS)
      FOR_EACH (void, item, FIELD(GPtrArray *))
        free_struct(member->members, item);
    if (member->type == AS_TEXTS || member->type == AS_STRUCTS)
      g_ptr_array_unref(FIELD(GPtrArray *));
  }
  g_free(object);
}

static json_t *write_struct(const Member *member, const void *object);

static json_t *write_array(const Member *member, const void *object) {
  json_t *array = json_array();
  if (member->type == AS_STRUCTS)
    FOR_EACH (void, item, FIELD(GPtrArray *))
      json_array_append_new(array, write_struct(member->members, item));
  for (guint i = 0; member->type == AS_NAMES && member->names[i]; i++)
    if (FIELD(guint) & 1U << i)
      json_array_append_new(array, json_text(member->names[i]));
  return array;
}

static json_t *write_member(const Member *member, const void *object) {
  switch (member->type) {
  case AS_TEXT:
    return json_text(FIELD(char *));
  case AS_TEXT_OR_NULL:
    return json_text_or_null(FIELD(char *));
  case AS_TEXTS:
    return json_list(FIELD(GPtrArray *));
  case AS_FLAG:
    return json_boolean(FIELD(gboolean));
  case AS_COUNT:
    return json_integer(FIELD(guint));
  case AS_ID:
    return FIELD(gint64) ? json_integer(FIELD(gint64)) : json_null();
  case AS_NAME:
    return json_text_or_null(member->names[FIELD(guint)]);
  case AS_OBJECT:
    return FIELD(json_t *) ? json_incref(FIELD(json_t *)) : json_null();
  case AS_STRUCT:
    return FIELD(void *) ? write_struct(member->members, FIELD(void *)) : json_null();
  default:
    return write_array(member, object);
  }
}

static json_t *write_struct(const Member *member, const void *object) {
  json_t *json = json_object();
  for (; member->key; member++)
    json_object_set_new(json, member->key, write_member(member, object));
  return json;
}

// A word that this release does not know reads as the first of the enumeration.
static guint read_name(const Member *member, const json_t *word) {
  const int index = json_is_string(word) ? text_index(json_string_value(word), member->names) : 0;
  return (guint)MAX(index, 0);
}

static void *read_struct(const Member *member, const json_t *json) {
  const Member *end = member;
  while (end->key)
    end++;
  void *object = g_malloc0(end->offset);
  for (; member < end; member++) {
    json_t *value = json_object_get(json, member->key);
    if (member->type == AS_TEXT || (member->type == AS_TEXT_OR_NULL && json_is_string(value))) {
      FIELD(char *) = g_strdup(json_get_text(json, member->key));
    } else if (member->type == AS_TEXTS) {
      FIELD(GPtrArray *) = json_get_list(json, member->key);
    } else if (member->type == AS_FLAG) {
      FIELD(gboolean) = json_is_true(value);
    } else if (member->type == AS_COUNT) {
      FIELD(guint) = (guint)json_integer_value(value);
    } else if (member->type == AS_ID) {
      FIELD(gint64) = json_integer_value(value);
    } else if (member->type == AS_NAME) {
      FIELD(guint) = read_name(member, value);
    } else if (member->type == AS_NAMES) {
      for (size_t i = 0; i < json_array_size(value); i++)
        FIELD(guint) |= 1U << read_name(member, json_array_get(value, i));
    } else if (member->type == AS_OBJECT && json_is_object(value)) {
      FIELD(json_t *) = json_incref(value);
    } else if (member->type == AS_STRUCT && json_is_object(value)) {
      FIELD(void *) = read_struct(member->members, value);
    } else if (member->type == AS_STRUCTS) {
      FIELD(GPtrArray *) = g_ptr_array_new();
      for (size_t i = 0; i < json_array_size(value); i++)
        g_ptr_array_add(FIELD(GPtrArray *), read_struct(member->members, json_array_get(value, i)));
    }
  }
  return object;
}

Explanation *explanation_new(void) { return read_struct(explanation_members, NULL); }

void explanation_free(Explanation *explanation) { free_struct(explanation_members, explanation); }

json_t *explanation_to_json(const Explanation *explanation) {
  json_t *json = write_struct(explanation_members, explanation);
  if (explanation->lacks_suspects)
    json_object_del(json, "suspects");
  if (!explanation->tools)
    json_object_del(json, "tools");
  return json;
}

Explanation *explanation_from_json(const json_t *json) {
  Explanation *explanation = read_struct(explanation_members, json);
  explanation->lacks_suspects = !json_object_get(json, "suspects");
  return explanation;
}

GPtrArray *explanation_commits(const Explanation *explanation, const char **summary) {
  static const char *const edges[] = {"first_bad", "fixed_in"};
  const json_t *subjects = json_object_get(explanation->commits, "subjects");
  GPtrArray *commits = LIST_OF(g_free);
  *summary = json_get_text(explanation->commits, "summary");
  FOR_JSON (window, explanation->commits, "windows") {
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
      const char *id = json_get_text(window, edges[i]);
      if (*id)
        g_ptr_array_add(commits, STRUCT_NEW(BoundaryCommit, id, json_get_text(subjects, id)));
    }
  }
  return commits;
}
