#include "explain/asm_diff.h"

#include "base/child.h"
#include "base/progress.h"
#include "catalog/fetch.h"
#include "catalog/releases.h"
#include "model/command_output.h"
#include "model/version.h"

enum { MOST_LINES = 20, DISASSEMBLE_SECONDS = 300 };

// An nvdisasm that is older than the cubin may leave instructions out, so it is never used.
static const Install *disassembler_for(Catalog *catalog, const char *version) {
  const GPtrArray *installed = catalog_installed(catalog, LIST_NVDISASM);
  const Install *newest = installed->len ? installed->pdata[installed->len - 1] : NULL;
  g_autofree char *minor = releases_minor(version);
  return newest && version_compare_bound(newest->version, minor) >= 0 ? newest : NULL;
}

void asm_diff_fetch(const Home *home, const char *version, const char *source) {
  g_autoptr(Catalog) catalog = catalog_new(home);
  g_autoptr(GError) error = NULL;
  if (disassembler_for(catalog, version) || !fetch_has_source(home, LIST_NVDISASM, source))
    return;
  G_GNUC_UNUSED g_autoptr(GPtrArray) fetched =
      fetch_versions(home, LIST_NVDISASM, source, "latest", &error);
  if (error)
    progress_say("cubisect: no disassembler was fetched: %s", error->message);
}

static char *disassemble(const Install *nvdisasm, const char *cubin, const char *scratch,
                         GError **error) {
  g_autoptr(GPtrArray) argv = list_new();
  list_add(argv, nvdisasm->compiler);
  list_add(argv, "--print-code");
  list_add(argv, cubin);
  g_autoptr(GPtrArray) env = child_clean_env(scratch);
  g_autoptr(ChildResult) result =
      child_run(&(ChildSpec){.argv = argv, .env = env, .seconds = DISASSEMBLE_SECONDS});
  if (child_succeeded(result))
    return g_steal_pointer(&result->output);
  g_autofree char *said = result->end == CHILD_EXITED ? command_output_error_line(result->output)
                                                      : child_describe(result);
  return error_null(error, "nvdisasm %s failed: %s", nvdisasm->version, said);
}

// The instructions, without the names of registers and labels, which differ in every build.
static GPtrArray *instructions_in(const char *listing, gboolean ptx) {
  static const char *const edits[][2] = {
      {"(%[a-z]+)\\d+\\b", "\\1"}, {"\\b(U?[RP])\\d+\\b", "\\1"},
      {"\\.reuse\\b", ""},         {"`\\(\\.L[^)]*\\)|\\$?\\bL__\\w+|\\$L__\\w+", "LABEL"},
      {"\\b_Z\\w+", "NAME"},       {"\\h+", " "},
  };
  g_autofree char *text = g_utf8_make_valid(listing, -1);
  for (size_t i = 0; i < G_N_ELEMENTS(edits); i++)
    text_edit(&text, edits[i][0], edits[i][1]);
  return text_capture_all(
      ptx ? "^ ?([@a-z][^;\\n]*?) ?;" : "^ ?/\\*[0-9a-f]+\\*/ (?!NOP\\b)([^;\\n]*?) ?;", text);
}

static GPtrArray *read_code(ExperimentSet *set, const Experiment *experiment, gboolean ptx,
                            GError **error) {
  const char *path = experiment_artifact(experiment);
  if (!path)
    return error_null(error, "%s produced no code", experiment->description);
  const char *version = experiment_set_toolkit(experiment)->version;
  const Install *nvdisasm = ptx ? NULL : disassembler_for(set->context.catalog, version);
  g_autofree char *listing = NULL;
  if (ptx)
    g_file_get_contents(path, &listing, NULL, error);
  else if (nvdisasm)
    listing = disassemble(nvdisasm, path, set->context.runner->scratch->path, error);
  else
    error_set(error, "no nvdisasm as new as %s is installed; see `cubisect fetch nvdisasm`",
              version);
  return listing ? instructions_in(listing, ptx) : NULL;
}

// The instructions that `own` has more often than `other`. Order is ignored, because scheduling
// moves everything.
static GPtrArray *surplus(const GPtrArray *own, const GPtrArray *other, char sign) {
  g_autoptr(json_t) counts = json_object();
  FOR_EACH (char, line, own)
    json_count(counts, line, 1);
  FOR_EACH (char, line, other)
    json_count(counts, line, -1);
  GPtrArray *lines = list_new();
  FOR_MEMBER (line, count, counts) {
    if (json_integer_value(count) == 1)
      list_addf(lines, "%c %s", sign, line);
    else if (json_integer_value(count) > 1)
      list_addf(lines, "%c %s  (%d times)", sign, line, (int)json_integer_value(count));
  }
  return lines;
}

static void add_difference(CodeDiff *diff, const GPtrArray *good, const GPtrArray *bad) {
  g_autoptr(GPtrArray) removed = surplus(good, bad, '-');
  g_autoptr(GPtrArray) added = surplus(bad, good, '+');
  const guint all = removed->len + added->len;
  // Each side gets half of the lines, and any that the other side does not need.
  const guint room = MOST_LINES - MIN(added->len, MOST_LINES / 2);
  g_ptr_array_set_size(removed, (int)MIN(removed->len, room));
  g_ptr_array_set_size(added, (int)MIN(added->len, MOST_LINES - removed->len));
  list_extend(diff->lines, removed);
  list_extend(diff->lines, added);
  g_autofree char *one = list_join(good, "\n");
  g_autofree char *other = list_join(bad, "\n");
  if (all > diff->lines->len)
    diff->note = g_strdup_printf("%u more lines differ.", all - diff->lines->len);
  else if (!all)
    diff->note =
        g_strdup_printf("The same instructions%s.", strcmp(one, other) ? ", in another order" : "");
}

// A build that was made only to be looked at is named by its side.
static char *build_name(const Question *question, const Side *side, const Experiment *build) {
  return build->is_tool ? question_side_name(question, side) : g_strdup(build->description);
}

void asm_diff_compare(ExperimentSet *set, const Experiment *good, const Experiment *bad,
                      gboolean ptx) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) passing = read_code(set, good, ptx, &error);
  g_autoptr(GPtrArray) failing = passing ? read_code(set, bad, ptx, &error) : NULL;
  const Question *question = set->context.question;
  CodeDiff *diff =
      STRUCT_NEW(CodeDiff, .code = g_strdup(ptx ? "PTX" : "SASS"),
                 .good = build_name(question, &question->good, good),
                 .bad = build_name(question, &question->bad, bad), .lines = list_new());
  if (failing)
    add_difference(diff, passing, failing);
  else if (error)
    diff->note = g_strdup_printf("Not compared: %s.", error->message);
  g_ptr_array_add(set->explanation->diffs, diff);
}
