#include "explain/explain.h"

#include "base/list.h"
#include "cli/explain_request.h"
#include "cli/style.h"
#include "search/explanation_text.h"

#include <stdio.h>

static ExplainRequest request;

static const GOptionEntry options[] = {EXPLAIN_OPTIONS(request), {0}};

static void print_experiments(const json_t *explanation) {
  if (json_get_length(explanation, "experiments"))
    style_line(COLOUR_BOLD, "Experiments");
  FOR_JSON(experiment, explanation, "experiments") {
    g_autofree char *outcome = explanation_text_outcome(experiment);
    style_line(json_says(experiment, "result", "not-run") ? COLOUR_DIM : COLOUR_PLAIN,
               "  %2zu  %s: %s", experiment_index + 1, json_get_text(experiment, "description"),
               outcome);
  }
}

static void print_diffs(const json_t *explanation) {
  FOR_JSON(diff, explanation, "diffs") {
    g_autofree char *heading = explanation_text_diff(diff);
    style_line(COLOUR_BOLD, "%s", heading);
    FOR_JSON(line, diff, "lines")
    style_line(*json_string_value(line) == '-' ? COLOUR_GREEN : COLOUR_RED, "  %s",
               json_string_value(line));
    if (*json_get_text(diff, "note"))
      style_line(COLOUR_DIM, "  %s", json_get_text(diff, "note"));
    putchar('\n');
  }
}

static void print_text(const json_t *explanation) {
  g_autofree char *question = explanation_text_question(explanation);
  g_autoptr(GPtrArray) claims = explanation_text_claims(explanation);
  style_line(COLOUR_PLAIN, "%s  %s", json_get_text(explanation, "probe"), question);
  style_line(COLOUR_BOLD, "%s", json_get_text(explanation, "summary"));
  FOR_EACH (char, claim, claims)
    style_line(COLOUR_PLAIN, "  %s", claim);
  putchar('\n');
  print_diffs(explanation);
  print_experiments(explanation);
  explain_request_print_next(&request, explanation);
}

static int answer(const Cli *cli, GError **error) {
  g_autoptr(json_t) explanation =
      explain_run(request.runner, request.question, &request.wanted, error);
  if (!explanation)
    return EXIT_ERROR;
  if (cli->json) {
    json_count(explanation, "packed", request.packed);
    cli_print_json(json_incref(explanation));
  } else {
    print_text(explanation);
  }
  return json_get_flag(explanation, "complete") ? EXIT_ANSWERED : EXIT_INCONCLUSIVE;
}

static int run(Cli *cli, GError **error) {
  return explain_request_run(cli, &request, answer, error);
}

const CliCommand command_explain = {
    .name = "explain",
    .usage = "PROBE",
    .summary = "Name the component behind a failure, by cross experiments",
    .example = "explain repro.cu",
    .least = 1,
    .most = 1,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
