#include "explain/explain.h"

#include "cli/explain_request.h"
#include "cli/style.h"
#include "search/explanation_text.h"

#include <stdio.h>

static ExplainRequest request;

static const GOptionEntry options[] = {EXPLAIN_OPTIONS(request), {0}};

static void print_experiments(const Explanation *explanation) {
  if (explanation->experiments->len)
    style_line(COLOUR_BOLD, "Experiments");
  guint number = 0;
  FOR_EACH (ExperimentSummary, experiment, explanation->experiments) {
    g_autofree char *outcome = explanation_text_outcome(experiment);
    style_line(experiment->result == RESULT_NOT_RUN ? COLOUR_DIM : COLOUR_PLAIN, "  %2u  %s: %s",
               ++number, experiment->description, outcome);
  }
}

static void print_diffs(const Explanation *explanation) {
  FOR_EACH (CodeDiff, diff, explanation->diffs) {
    g_autofree char *heading = explanation_text_diff(diff);
    style_line(COLOUR_BOLD, "%s", heading);
    FOR_EACH (char, line, diff->lines)
      style_line(*line == '-' ? COLOUR_GREEN : COLOUR_RED, "  %s", line);
    if (diff->note)
      style_line(COLOUR_DIM, "  %s", diff->note);
    putchar('\n');
  }
}

static void print_text(const Explanation *explanation) {
  g_autofree char *question = explanation_text_question(explanation);
  g_autoptr(GPtrArray) claims = explanation_text_claims(explanation);
  style_line(COLOUR_PLAIN, "%s  %s", explanation->probe, question);
  style_line(COLOUR_BOLD, "%s", explanation->summary);
  FOR_EACH (char, claim, claims)
    style_line(COLOUR_PLAIN, "  %s", claim);
  putchar('\n');
  print_diffs(explanation);
  print_experiments(explanation);
  explain_request_print_next(&request, explanation);
}

static int answer(const Cli *cli, GError **error) {
  g_autoptr(Explanation) explanation =
      explain_run(request.runner, request.question, &request.wanted, error);
  if (!explanation)
    return EXIT_ERROR;
  if (cli->json) {
    explanation->packed += request.packed;
    cli_print_json(explanation_to_json(explanation));
  } else {
    print_text(explanation);
  }
  return explanation->complete ? EXIT_ANSWERED : EXIT_INCONCLUSIVE;
}

static int run(Cli *cli, GError **error) {
  return explain_request_run(cli, &request, answer, error);
}

const CliCommand command_explain = {
    .name = "explain",
    .usage = "PROBE",
    .summary = "Name the component behind a failure, by swapping parts of the toolkit",
    .example = "explain repro.cu",
    .least = 1,
    .most = 1,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
