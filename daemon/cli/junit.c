#include "cli/junit.h"

#include <sys/stat.h>

enum { LONGEST_LOG = 16384 };

typedef enum { CASE_PASSED, CASE_FAILURE, CASE_ERROR, CASE_SKIPPED, CASE_ENDS } CaseEnd;

static const char *const elements[] = {
    [CASE_FAILURE] = "failure", [CASE_ERROR] = "error", [CASE_SKIPPED] = "skipped"};

typedef struct {
  const char *group, *name;
  double seconds;
  CaseEnd end;
  const char *kind, *message, *log; // only the message is needed, and only if it did not pass
} Case;

typedef struct {
  GString *cases;
  guint total, counts[CASE_ENDS];
  double seconds;
  gboolean several_pools;
} JunitReport;

static void add_text(GString *out, const char *text) {
  g_autofree char *plain = text_for_xml(text);
  g_autofree char *escaped = g_markup_escape_text(plain, -1);
  g_string_append(out, escaped);
}

static void add_attribute(GString *out, const char *name, const char *value) {
  g_string_append_printf(out, " %s=\"", name);
  add_text(out, value);
  g_string_append_c(out, '"');
}

static void add_time(GString *out, double seconds) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  add_attribute(out, "time", g_ascii_formatd(text, sizeof text, "%.3f", seconds));
}

static void add_case(JunitReport *report, const Case *test) {
  GString *out = report->cases;
  report->total++;
  report->counts[test->end]++;
  g_string_append(out, "    <testcase");
  add_attribute(out, "classname", test->group);
  add_attribute(out, "name", test->name);
  add_time(out, test->seconds);
  if (test->end == CASE_PASSED) {
    g_string_append(out, "/>\n");
    return;
  }
  g_string_append_printf(out, ">\n      <%s", elements[test->end]);
  add_attribute(out, "message", test->message);
  if (test->end == CASE_FAILURE)
    add_attribute(out, "type", test->kind);
  g_string_append_c(out, '>');
  add_text(out, test->log ? test->log : "");
  g_string_append_printf(out, "</%s>\n    </testcase>\n", elements[test->end]);
}

static void add_error(JunitReport *report, const char *name, const char *message) {
  add_case(report,
           &(Case){.group = "cubisect", .name = name, .end = CASE_ERROR, .message = message});
}

// The machine is left out, so that a case keeps its name from one runner to the next; unless there
// are `several`.
static char *name_of(const Task *task, gboolean several) {
  g_autoptr(GPtrArray) parts = list_new();
  FOR_MEMBER (axis, version, task->cell->versions) {
    list_addf(parts, "%s %s", axis, json_string_value(version));
  }
  if (task->compat)
    list_addf(parts, AXIS_DRIVER " %s", task->compat->version);
  list_sort(parts, strcmp);
  const Cell *cell = task_cell(task);
  if (several && (*cell->gpu || *cell->arch))
    list_addf(parts, "%s%s%s", *cell->gpu ? cell->gpu : cell->arch, *cell->gpu ? " " : "",
              cell_version(cell, AXIS_DRIVER));
  return list_join(parts, ", ");
}

static void add_task(JunitReport *report, const Task *task, gboolean excused) {
  static const CaseEnd ends[] = {[OUTCOME_PASS] = CASE_PASSED,
                                 [OUTCOME_FAIL] = CASE_FAILURE,
                                 [OUTCOME_SKIP] = CASE_SKIPPED,
                                 [OUTCOME_ERROR] = CASE_ERROR};
  const Row *row = task->row;
  g_autofree char *group = !strcmp(row->variant, "default")
                               ? g_strdup(row->probe)
                               : g_strconcat(row->probe, ":", row->variant, NULL);
  g_autofree char *name = name_of(task, report->several_pools);
  const Trial *trial = task->waiting ? NULL : task->shown;
  if (!trial) {
    add_case(
        report,
        &(Case){.group = group, .name = name, .end = CASE_SKIPPED, .message = "waiting for a GPU"});
    return;
  }
  const gboolean known = excused && trial->outcome == OUTCOME_FAIL;
  g_autofree char *message = g_strconcat(known ? "known failure: " : "", trial->reason, NULL);
  g_autofree char *whole =
      g_strconcat(trial->command, *trial->command ? "\n" : "", trial->log, NULL);
  g_autofree char *log = text_abridge(whole, LONGEST_LOG);
  add_case(report, &(Case){.group = group,
                           .name = name,
                           .seconds = json_get_number(trial->metrics, "compile-seconds") +
                                      json_get_number(trial->metrics, "run-seconds"),
                           .end = known ? CASE_SKIPPED : ends[trial->outcome],
                           .kind = kind_names[trial->kind],
                           .message = message,
                           .log = log});
}

static gboolean save(const JunitReport *report, const char *path, GError **error) {
  g_autoptr(GString) totals = g_string_new(NULL);
  g_string_printf(totals, " name=\"cubisect\" tests=\"%u\" failures=\"%u\" errors=\"%u\"",
                  report->total, report->counts[CASE_FAILURE], report->counts[CASE_ERROR]);
  add_time(totals, report->seconds);
  g_autofree char *xml = g_strdup_printf(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites%s>\n  <testsuite%s skipped=\"%u\">\n"
      "%s  </testsuite>\n</testsuites>\n",
      totals->str, totals->str, report->counts[CASE_SKIPPED], report->cases->str);
  if (files_write(path, xml, strlen(xml), FILES_PLAIN, error))
    return TRUE;
  g_prefix_error(error, "cannot write the JUnit report: ");
  return FALSE;
}

gboolean junit_begin(const char *path, GError **error) {
  struct stat info;
  // The report is renamed into place, which would do away with a link or a device.
  if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))
    return error_set(error, "%s is not a plain file; give --junit the name of one", path);
  g_autoptr(GString) cases = g_string_new(NULL);
  JunitReport report = {.cases = cases};
  add_error(&report, "sweep", "the sweep did not finish; see its output");
  return save(&report, path, error);
}

gboolean junit_write(const char *path, const Sweep *sweep, const GPtrArray *problems,
                     gboolean only_new, GError **error) {
  g_autoptr(GString) cases = g_string_new(NULL);
  JunitReport report = {.cases = cases,
                        .seconds = sweep->run_seconds + sweep->confirm_seconds,
                        .several_pools = sweep->absorbed->len > 0};

  FOR_EACH (Task, task, sweep->plan->tasks)
    add_task(&report, task, only_new && !task_fails_anew(task));
  for (guint i = 0; i < problems->len; i++) {
    g_autofree char *name = g_strdup_printf("malformed probe %u", i + 1);
    add_error(&report, name, problems->pdata[i]);
  }
  FOR_EACH (char, why, sweep->unreached)
    add_error(&report, "site", why);
  if (!report.total)
    add_error(&report, "sweep", "there was no cell to try; see the sweep's output");
  return save(&report, path, error);
}
