#include "explain/report.h"

#include "catalog/axis.h"
#include "db/history.h"
#include "db/notes.h"
#include "explain/repro_script.h"
#include "explain/version_guard.h"
#include "probe/load.h"
#include "results/redaction.h"
#include "search/explanation_text.h"
#include "search/verdict_text.h"

enum { LONGEST_LOG = 4096, LONGEST_SOURCE = 16384 };

typedef struct {
  GString *out;
  Redaction *redaction;
  const Question *question;
  const Explanation *explanation;
  const Isolation *isolation;  // or NULL
  const Question *repro;       // what the script runs: `question`, or else its isolated probe
  const ReproFiles *files;     // of that
  gboolean is_archive_changed; // by its redaction
} ReportWriter;

// The directories of a project and of a probe's headers are local paths too.
static char *publish(const ReportWriter *report, const char *text, gboolean is_code) {
  const ProjectTree *project = report->question->probe->project;
  g_autofree char *relative = project ? text_replace(text, project->root, ".") : g_strdup(text);
  g_autofree char *renamed =
      report->files->copy && !is_code ? probe_copy_rename(report->files->copy, relative) : NULL;
  return redaction_apply(report->redaction, renamed ? renamed : relative, is_code);
}

// Appends Markdown. Each %s in it gets its argument redacted, escaped and on one line.
G_GNUC_PRINTF(2, 3) static void say(const ReportWriter *report, const char *markdown, ...) {
  va_list args;
  va_start(args, markdown);
  for (const char *hole; (hole = strstr(markdown, "%s")); markdown = hole + 2) {
    g_autofree char *clean = publish(report, va_arg(args, const char *), FALSE);
    g_autofree char *line = text_printable(clean);
    text_edit(&line, "[\\\\`*_<>|&~$@#!]|\\](?=[(:])", "\\\\\\0");
    g_string_append_printf(report->out, "%.*s%s", (int)(hole - markdown), markdown, line);
  }
  va_end(args);
  g_string_append(report->out, markdown);
}

// A list item with the words quoted for a shell, unless there are none.
static void say_words(const ReportWriter *report, const char *label, const GPtrArray *words) {
  g_autofree char *quoted = list_quote(words);
  if (words->len)
    say(report, "- %s: %s\n", label, quoted);
}

static void block(const ReportWriter *report, const char *language, const char *text) {
  g_autofree char *clean = publish(report, text, strcmp(language, "text") != 0);
  g_autoptr(GString) fence = g_string_new("```");
  while (strstr(clean, fence->str))
    g_string_append_c(fence, '`');
  g_string_append_printf(report->out, "\n%s%s\n%s\n%s\n", fence->str, language, g_strchomp(clean),
                         fence->str);
}

static void add_heading(const ReportWriter *report) {
  const Probe *probe = report->question->probe;
  const Verdict *verdict = report->question->answer->verdict;
  g_autofree char *summary = verdict_text_summary(verdict);
  say(report, "# %s\n\n**%s: %s.** %s\n", probe->title ? probe->title : probe->name,
      report->question->answer->list, summary, report->explanation->summary);
  if (probe->link && text_matches("(?i)\\Ahttps?://[^\\s<>]+\\z", probe->link)) {
    g_autofree char *link = redaction_apply(report->redaction, probe->link, FALSE);
    g_string_append_printf(report->out, "\nSee also <%s>.\n", link);
  }
  say(report, "\n## Versions\n\n");
  g_autoptr(GPtrArray) details = verdict_text_details(verdict);
  FOR_EACH (char, detail, details)
    say(report, "- %s\n", detail);
}

static void add_environment(const ReportWriter *report) {
  static const char *const labels[][2] = {
      {"gpu", "GPU"}, {"driver", "Driver"}, {"arch", "Target"}, {"host_compiler", "Host compiler"}};
  const Question *question = report->question;
  const json_t *conditions = report->explanation->conditions;
  say(report, "\n## Environment\n\n- %s %s\n", question->list, question->bad.version);
  FOR_MEMBER (axis, version, question->conditions)
    say(report, "- %s %s\n", axis_version_list(axis, probe_toolkits(question->probe)),
        json_string_value(version));
  for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
    if (*json_get_text(conditions, labels[i][0]))
      say(report, "- %s: %s\n", labels[i][1], json_get_text(conditions, labels[i][0]));
  say_words(report, "Flags", report->files->flags);
  say_words(report, "Arguments", question->probe->args);
  say_words(report, "Variables", question->probe->env);
  if (*question->probe->options)
    say(report, "- Options given to cubisect: %s\n", question->probe->options);
  g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
  say(report, "- Built on: %s\n", system ? system : "Linux");
}

static const char *wanted(const Probe *probe, const ExplainedFailure *failure) {
  if (probe->must_not_compile)
    return "gets the intended error";
  if (failure && failure->kind == KIND_SLOWER)
    return "keeps its speed";
  if (failure && failure->kind == KIND_LIMIT)
    return "stays within the limit";
  return failure && failure->stage == STAGE_COMPILE ? "compiles" : "runs and passes its check";
}

static void add_outcome(const ReportWriter *report, Db *db) {
  const Question *question = report->question;
  const ExplainedFailure *failure = report->explanation->failure;
  const GPtrArray *experiments = report->explanation->experiments;
  const gint64 bad_cell = experiments->len ? ((ExperimentSummary *)experiments->pdata[0])->cell : 0;
  say(report, "\n## Got and wanted\n\nGot: %s\n", failure ? failure->reason : "");
  g_autoptr(GPtrArray) trials = history_latest(db, &(Cell){.id = bad_cell});
  FOR_EACH (Trial, trial, trials) {
    // Redact first, since abridging could cut a path in two.
    g_autofree char *clean = publish(report, trial->log, FALSE);
    g_autofree char *log = text_abridge(clean, LONGEST_LOG);
    // The verdict may count a skip, or a pass with suspect lines, as the failure.
    const gboolean failed = trial->outcome == OUTCOME_FAIL || trial->kind == KIND_MISSING ||
                            (trial->outcome == OUTCOME_PASS && *trial->signature);
    if (failed && *log)
      block(report, "text", log);
  }
  say(report, "\nWanted: it %s", wanted(question->probe, failure));
  g_autofree char *good =
      question->good.variant ? question_side_name(question, &question->good) : NULL;
  if (good)
    say(report, ", as it does with %s", good);
  say(report, ".\n");
}

static void add_explanation(const ReportWriter *report) {
  const Explanation *explanation = report->explanation;
  g_autofree char *compared = explanation_text_question(explanation);
  say(report, "\n## Explanation\n\nCompared: %s.\n\n", compared);
  g_autoptr(GPtrArray) claims = explanation_text_claims(explanation);
  FOR_EACH (char, claim, claims)
    say(report, "- %s\n", claim);
  FOR_EACH (CodeDiff, diff, explanation->diffs) {
    g_autofree char *joined = list_join(diff->lines, "\n");
    g_autofree char *heading = explanation_text_diff(diff);
    say(report, "\n%s.%s%s\n", heading, diff->note ? " " : "", diff->note ? diff->note : "");
    if (diff->lines->len)
      block(report, "diff", joined);
  }
  say(report, "\n| | Experiment | Result |\n|---|---|---|\n");
  guint number = 0;
  FOR_EACH (ExperimentSummary, experiment, explanation->experiments) {
    g_string_append_printf(report->out, "| %u ", ++number);
    g_autofree char *outcome = explanation_text_outcome(experiment);
    say(report, "| %s | %s |\n", experiment->description, outcome);
  }
}

static void add_isolation(const ReportWriter *report) {
  const Isolation *isolation = report->isolation;
  if (!isolation || !isolation->findings->len)
    return;
  say(report, "\n## Isolated\n\n");
  FOR_EACH (char, finding, isolation->findings)
    say(report, "- %s\n", finding);
  if (isolation->workaround)
    say(report, "\n**Workaround:** %s The project's test then passes on %s.\n",
        isolation->workaround, isolation->bad);
}

static void add_source(const ReportWriter *report) {
  static const char *const languages[] = {"cuda", "ptx", "python", "bash"}; // by Language
  const Probe *probe = report->repro->probe;
  g_autofree char *source =
      probe->project ? NULL : copied_file_text(report->files->files->pdata[0]);
  if (!source || (report->files->archive && strlen(source) > LONGEST_SOURCE))
    return;
  say(report, "\n## Source\n");
  block(report, languages[probe->language], source);
}

static void add_script(const ReportWriter *report, const Home *home) {
  const GPtrArray *missing = report->files->missing;
  g_autofree char *script =
      repro_script_write(home, report->repro, report->explanation->conditions, report->files);
  if (report->files->archive)
    say(report, "\n## To reproduce\n\nRun this with `sh` in a directory that has only %s.\n",
        report->files->archive);
  else
    say(report, "\n## To reproduce\n\nRun this with `sh` in an empty directory. It writes the "
                "files that it needs.\n");
  if (question_baseline(report->question))
    say(report, "\nIt runs the slow side only. Run it again with %s, and compare the times.\n",
        question_baseline(report->question));
  g_autofree char *names = missing->len ? verdict_text_versions(missing) : NULL;
  if (names)
    say(report, "\nIt also needs these, which are not included: %s\n", names);
  g_autofree char *published = redaction_apply(report->redaction, script, TRUE);
  if (strcmp(published, script) != 0 || report->is_archive_changed) {
    say(report,
        "\nHiding private text changed this script, so it is not exactly what was tried and may "
        "behave differently. %s\n",
        strstr(published, REDACTED) || report->is_archive_changed
            ? "Put your own values in place of " REDACTED ", and check its paths and URLs."
            : "Check its paths and URLs.");
  }
  block(report, "sh", script);
}

static void add_guards(const ReportWriter *report, Catalog *catalog) {
  g_autofree char *by_compiler = version_guard_by_compiler(report->question, report->explanation);
  if (!by_compiler)
    return;
  say(report,
      "\n## Guard\n\n`AFFECTED` is true from the first version that was seen to fail to the last. "
      "`MAYBE_AFFECTED` adds the untested versions beside those. Only %s was tested.\n",
      report->question->list);
  block(report, "cpp", by_compiler);
  if (report->explanation->component != CULPRIT_HEADERS ||
      report->explanation->headers == BLAMED_HEADERS_TOOLKIT)
    return;
  g_autofree char *by_headers =
      version_guard_by_headers(report->question, report->explanation, catalog);
  if (!by_headers) {
    say(report, "\nThe headers' own version does not tell the failing toolkits from the others.\n");
    return;
  }
  say(report, "\nBy the version of the headers, which is better if you bring your own CCCL:\n");
  block(report, "cpp", by_headers);
}

static void add_all(const ReportWriter *report, Db *db, Catalog *catalog) {
  add_heading(report);
  add_environment(report);
  add_isolation(report);
  add_source(report);
  add_outcome(report, db);
  add_explanation(report);
  add_script(report, catalog_home(catalog));
  add_guards(report, catalog);
}

// The same question, of the probe that was isolated.
static Question ask_of_isolated(const Question *question, const Isolation *isolation,
                                const Probe *probe) {
  Question repro = *question;
  if (*isolation->arch)
    repro.arch = isolation->arch;
  repro.probe = probe;
  repro.axis = AXIS_TOOLKIT;
  repro.bad.variant = probe->variants->pdata[0];
  return repro;
}

static Redaction *redaction_for(Db *db, Catalog *catalog, const Question *question) {
  Redaction *redaction = redaction_new(db, question->home);
  redaction_add_place(redaction, question->probe->dir, ".");
  FOR_EACH (Install, toolkit, catalog_installed(catalog, probe_toolkits(question->probe)))
    redaction_add_place(redaction, toolkit->prefix, "$CUDA_HOME");
  FOR_EACH (char, setting, question->probe->env)
    redaction_add_setting(redaction, setting);
  return redaction;
}

char *report_write(Db *db, const Question *question, const Explanation *explanation,
                   const ReportOptions *options, char **archive, GError **error) {
  g_autoptr(Isolation) isolation = question_isolation(db, question);
  g_autoptr(Probe) isolated =
      isolation && isolation->probe ? probe_load(isolation->probe, NULL, NULL) : NULL;
  const Question repro = isolated ? ask_of_isolated(question, isolation, isolated) : *question;
  g_autoptr(ReproFiles) files = repro_files_new(db, &repro, options->with_data, error);
  if (!files)
    return NULL;
  g_autoptr(Catalog) catalog = catalog_new(question->home);
  g_autoptr(Redaction) redaction = redaction_for(db, catalog, question);
  g_autoptr(GString) out = g_string_new("");
  ReportWriter report = {out, redaction, question, explanation, isolation, &repro, files, FALSE};
  // Write it twice. A secret may appear alone before the place that shows it to be one, and the
  // first pass teaches the redaction all of them.
  for (int pass = 0; pass < 2; pass++) {
    if (files->archive && !repro_files_save_archive(files, redaction, options->dir,
                                                    &report.is_archive_changed, error))
      return NULL;
    g_string_truncate(out, 0);
    add_all(&report, db, catalog);
  }
  if (!files->archive) // a page could not offer the archive
    notes_save_report(db, question->probe->name, question->probe->content, out->str);
  *archive = files->archive ? g_canonicalize_filename(files->archive, options->dir) : NULL;
  return g_strdup(out->str);
}
