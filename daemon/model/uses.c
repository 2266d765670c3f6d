#include "model/uses.h"

#include "model/trace_file.h"

#define TOOLS "^(nvcc|ptxas|cicc|cudafe\\+\\+|nvlink|fatbinary)$"

typedef struct {
  const Job *job;
  char *carried, *in_view; // the directories of its own libraries; the second may be NULL
  Uses *uses;
} TraceReader;

void uses_free(Uses *uses) {
  if (!uses)
    return;
  UNREF_LISTS(uses->facts, uses->own, uses->foreign, uses->refused, uses->executed, uses->read,
              uses->written, uses->made_dirs, uses->tried, uses->opened);
  g_free(uses);
}

static void add_fact(Uses *uses, const char *start, const char *rest) {
  g_autofree char *fact = g_strconcat(start, rest, NULL);
  list_add_once(uses->facts, fact);
}

// Whether `real` is the file that `name` stands for below `dir`, which may be NULL.
static gboolean is_same_file(const char *real, const char *dir, const char *name) {
  g_autofree char *path = dir ? g_build_filename(dir, name, NULL) : NULL;
  g_autofree char *other = path ? files_resolve(path) : NULL;
  return other && !strcmp(real, other);
}

// `part` is the name of a tool or the list of a library, or NULL.
static void add_own(Uses *uses, const char *real, const char *part) {
  list_add_once(uses->facts, FACT_TOOLKIT);
  if (part)
    add_fact(uses, FACT_OWN, part);
  if (real)
    list_add_once(uses->own, real);
}

static gboolean note_placeholder(Uses *uses, const char *real) {
  const char *name = real ? strstr(real, "/" PLACEHOLDERS "/") : NULL;
  const Component *component = name ? component_of_list(strrchr(name, '/') + 1) : NULL;
  if (component && !uses->lacking)
    uses->lacking = component;
  return component != NULL;
}

static void read_tool(const TraceReader *reader, const char *path, const char *name) {
  const Job *job = reader->job;
  g_autofree char *in_bin = g_strconcat("bin/", name, NULL);
  // An nvcc that is a script starts the real one from elsewhere in its toolkit.
  const gboolean is_own =
      is_same_file(path, job->view, in_bin) || is_same_file(path, job->view, "nvvm/bin/cicc") ||
      (job->toolkit && files_is_under(path, job->toolkit) && strcmp(name, "ptxas") != 0);
  if (is_own)
    add_own(reader->uses, path, name);
  else
    list_add_once(reader->uses->foreign, path);
}

static void read_library(const TraceReader *reader, const char *path, const Component *component) {
  g_autofree char *real = files_resolve(path);
  const char *name = strrchr(path, '/') + 1;
  if (!real || note_placeholder(reader->uses, real))
    return;
  g_autofree char *link_name = g_strdup_printf("%.*s.so", (int)strcspn(name, "."), name);
  if (is_same_file(real, reader->carried, name) || is_same_file(real, reader->in_view, name) ||
      is_same_file(real, reader->in_view, link_name))
    add_own(reader->uses, real, component->list);
  else if (!strstr(name, "-builtins.") && !strstr(path, "/stubs/"))
    list_add_once(reader->uses->foreign, real);
}

const Component *uses_toolkit_header(const char *path) {
  const char *include = g_strrstr(path, "/include/");
  const char *name = include ? include + strlen("/include/") : "";
  if (!*name || g_str_has_prefix(name, "c++/") || !g_utf8_validate(name, -1, NULL))
    return NULL;
  g_autofree char *mark = g_strdup_printf("%.*scuda_runtime.h", (int)(name - path), path);
  if (!files_is_file(mark))
    return NULL;
  const Component *component =
      component_of_header(g_str_has_prefix(name, "cccl/") ? name + strlen("cccl/") : name);
  return component_is_of_toolkit(component) ? component : NULL;
}

static void read_header(const TraceReader *reader, const char *path) {
  const Job *job = reader->job;
  const gboolean in_view = job->view && files_is_under(path, job->view);
  const char *name = g_strrstr(path, "/include/") + strlen("/include/");
  const Component *component = in_view ? component_of_header(name) : uses_toolkit_header(path);
  g_autofree char *real = component ? files_resolve(path) : NULL;
  if (!real || note_placeholder(reader->uses, real))
    return;
  g_autofree char *relative = g_strconcat("include/", name, NULL);
  // A project may bring some of CUDA's headers with it, and Triton does.
  const gboolean is_brought =
      (job->tree && files_is_under(path, job->tree)) || strstr(path, "/triton/");
  if (in_view || is_same_file(real, job->view, relative))
    add_own(reader->uses, !strcmp(name, component->mark) ? real : NULL, component->list);
  else if (!is_brought)
    list_add_once(reader->uses->foreign, path);
}

static void read_file(const TraceReader *reader, const char *path, gboolean is_executed) {
  Uses *uses = reader->uses;
  const char *name = strrchr(path, '/') + 1;
  const Component *library = component_of_file(name);
  list_add(is_executed ? uses->executed : uses->read, path);
  if (is_executed && !strstr(name, ".so")) {
    add_fact(uses, FACT_RAN, name);
    if (text_matches("^(cicc|cc1plus|cc1|clang.*)$", name))
      list_add_once(uses->facts, FACT_COMPILED);
  }
  if (is_executed && text_matches(TOOLS, name))
    read_tool(reader, path, name);
  else if (library)
    read_library(reader, path, library);
  else if (strstr(path, "/include/"))
    read_header(reader, path);
  FOR_MEMBER (fact, unused, reader->job->must_use)
    if (g_str_has_prefix(fact, FACT_BELOW) && files_is_under(path, fact + strlen(FACT_BELOW)))
      list_add_once(uses->facts, fact);
}

static void read_refusal(const TraceReader *reader, const char *name) {
  g_autofree char *link =
      g_strdup_printf("%s/%.*s.so", reader->in_view ? reader->in_view : reader->carried,
                      (int)strcspn(name, "."), name);
  g_autofree char *real = files_resolve(link);
  if (!note_placeholder(reader->uses, real))
    list_add_once(reader->uses->refused, name);
}

static void read_line(const TraceReader *reader, char letter, const char *text) {
  Uses *uses = reader->uses;
  g_autofree char *path = *text == '/' ? g_canonicalize_filename(text, NULL) : NULL;
  g_autofree char *target = letter == 'S' ? text_capture("-arch compute_(\\d+)", text, 1) : NULL;
  if (target)
    add_fact(uses, FACT_TARGET, target);
  else if (letter == 'G')
    uses->asked_for_gpu = TRUE;
  else if (letter == 'T' || letter == 'O')
    list_add(letter == 'T' ? uses->tried : uses->opened, text);
  else if (letter == 'N')
    read_refusal(reader, text);
  else if (path && (letter == 'R' || letter == 'X'))
    read_file(reader, path, letter == 'X');
  else if (path && (letter == 'W' || letter == 'D'))
    list_add(letter == 'W' ? uses->written : uses->made_dirs, path);
}

// A statically linked program leaves no lines, though its children may.
static gboolean was_traced(const Job *job, const Uses *uses) {
  if (job->type != JOB_PROGRAM || !job->try_without_gpu)
    return uses->executed->len > 0;
  g_autofree char *name = g_path_get_basename(job->argv->pdata[0]);
  FOR_EACH (char, path, uses->executed)
    if (!strcmp(strrchr(path, '/') + 1, name))
      return TRUE;
  return FALSE;
}

Uses *uses_read(const Job *job, const char *work) {
  Uses *uses = STRUCT_NEW(Uses, .facts = list_new(), .own = list_new(), .foreign = list_new(),
                          .refused = list_new(), .executed = list_new(), .read = list_new(),
                          .written = list_new(), .made_dirs = list_new(), .tried = list_new(),
                          .opened = list_new());
  g_autofree char *carried = g_build_filename(work, JOB_LIBRARIES, NULL);
  g_autofree char *in_view = job->view ? g_build_filename(job->view, "lib64", NULL) : NULL;
  const TraceReader reader = {job, carried, in_view, uses};
  g_autofree char *path = g_build_filename(work, TRACE_FILE, NULL);
  g_autofree char *text = NULL;
  g_file_get_contents(path, &text, NULL, NULL);
  g_autoptr(GPtrArray) lines = list_split(text, "\n");
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH (char, line, lines)
    if (g_hash_table_add(seen, line))
      read_line(&reader, *line, line + 1);
  uses->is_traced = was_traced(job, uses);
  return uses;
}

void uses_note_missed_libraries(Uses *uses, gboolean has_passed, const char *output) {
  g_autofree char *lower = uses->tried->len ? g_ascii_strdown(output, -1) : NULL;
  FOR_EACH (char, name, uses->tried) {
    const Component *library = component_of_file(name);
    gboolean is_missed = library && library->list && !uses->lacking;
    FOR_EACH (char, other, uses->opened)
      is_missed = is_missed && component_of_file(other) != library;
    if (is_missed && (!has_passed || strstr(lower, library->packages.id) || strstr(lower, "skip")))
      uses->lacking = library;
  }
}
