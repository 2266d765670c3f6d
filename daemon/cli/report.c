#include "explain/report.h"

#include "base/progress.h"
#include "cli/explain_request.h"
#include "explain/explain.h"

#include <stdio.h>

static ExplainRequest request;

static const GOptionEntry options[] = {EXPLAIN_OPTIONS(request), {0}};

static int answer(const Cli *cli, GError **error) {
  g_autoptr(Explanation) explanation = explain_stored(request.runner->db, request.question);
  // Always try a "cannot tell" again: its cause may be gone, or --from may fetch what it lacked.
  if (explanation && explanation->component == CULPRIT_UNKNOWN)
    g_clear_pointer(&explanation, explanation_free);
  if (!explanation)
    explanation = explain_run(request.runner, request.question, &request.wanted, error);
  if (!explanation)
    return EXIT_ERROR;
  g_autofree char *report = explanation->complete ? report_write(request.runner->db, cli->home,
                                                                 request.question, explanation)
                                                  : NULL;
  if (!report)
    progress_say("cubisect: there is no report yet. %s", explanation->summary);
  if (cli->json)
    cli_print_json(json_pack("{ss so}", "probe", request.question->probe->name, "markdown",
                             json_text(report)));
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
