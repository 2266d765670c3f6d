#include "explain/report.h"

#include "base/progress.h"
#include "cli/explain_request.h"
#include "explain/explain.h"
#include "isolate/standalone.h"

#include <stdio.h>

static ExplainRequest request;

static gboolean with_data;

static const GOptionEntry options[] = {
    CLI_FLAG("with-data", &with_data,
             "Include a replay's recorded memory, or a project's data files"),
    EXPLAIN_OPTIONS(request),
    {0}};

// The directory of the file that the report goes to, or else the current one.
static char *output_dir(void) {
  g_autofree char *file = files_resolve("/proc/self/fd/1");
  return file && files_is_file(file) ? g_path_get_dirname(file) : g_get_current_dir();
}

// The report's script runs the isolated probe, and each experiment on that is one compile where one
// on the project is a whole build.
static Explanation *find_explanation(GError **error) {
  const Question *question = request.question;
  g_autoptr(Isolation) isolation = question_isolation(request.runner->db, question);
  g_autoptr(Explanation) of_isolated =
      isolation && isolation->probe
          ? standalone_explain(request.runner, isolation, &request.wanted, error)
          : NULL;
  if (*error || (of_isolated && of_isolated->complete))
    return g_steal_pointer(&of_isolated);
  return explain_recall(request.runner, question, &request.wanted, error);
}

static int answer(const Cli *cli, GError **error) {
  g_autoptr(Explanation) explanation = find_explanation(error);
  if (!explanation)
    return EXIT_ERROR;
  g_autofree char *dir = output_dir();
  g_autofree char *archive = NULL;
  g_autofree char *report = explanation->complete
                                ? report_write(request.runner->db, request.question, explanation,
                                               &(ReportOptions){with_data, dir}, &archive, error)
                                : NULL;
  if (*error)
    return EXIT_ERROR;
  if (archive && !cli->json)
    progress_say("Its script needs %s, so attach that too.", archive);
  if (!report)
    progress_say("cubisect: there is no report yet. %s", explanation->summary);
  if (cli->json)
    cli_print_json(json_pack("{ss so so}", "probe", request.question->probe->name, "archive",
                             json_text(archive), "markdown", json_text(report)));
  else if (report)
    fputs(report, stdout);
  else
    explain_request_print_next(&request, explanation);
  return report ? EXIT_ANSWERED : EXIT_INCONCLUSIVE;
}

static int run(Cli *cli, GError **error) {
  return explain_request_run(cli, &request, answer, error);
}

const CliCommand command_report = {
    .name = "report",
    .usage = "PROBE",
    .summary = "Print a bug report in Markdown",
    .example = "report repro.cu > report.md",
    .least = 1,
    .most = 1,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
