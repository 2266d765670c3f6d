#include "explain/explain.h"

#include "base/list.h"
#include "cli/asking.h"
#include "cli/style.h"
#include "search/telling.h"

#include <stdio.h>

static Asking asking;

static const GOptionEntry options[] = {ASKING_OPTIONS(asking), {0}};

static void print_experiments(const json_t *explanation) {
  if (json_get_length(explanation, "experiments"))
    style_line(INK_BOLD, "Experiments");
  FOR_JSON(experiment, explanation, "experiments") {
    g_autofree char *outcome = telling_outcome(experiment);
    style_line(json_says(experiment, "result", "not-run") ? INK_DIM : INK_PLAIN, "  %2zu  %s: %s",
               experiment_index + 1, json_get_text(experiment, "description"), outcome);
  }
}

static void print_diffs(const json_t *explanation) {
  FOR_JSON(diff, explanation, "diffs") {
    g_autofree char *heading = telling_diff(diff);
    style_line(INK_BOLD, "%s", heading);
    FOR_JSON(line, diff, "lines")
    style_line(*json_string_value(line) == '-' ? INK_GREEN : INK_RED, "  %s",
               json_string_value(line));
    if (*json_get_text(diff, "note"))
      style_line(INK_DIM, "  %s", json_get_text(diff, "note"));
    putchar('\n');
  }
}

static void print_text(const json_t *explanation) {
  g_autofree char *question = telling_question(explanation);
  g_autoptr(GPtrArray) claims = telling_claims(explanation);
  style_line(INK_PLAIN, "%s  %s", json_get_text(explanation, "probe"), question);
  style_line(INK_BOLD, "%s", json_get_text(explanation, "summary"));
  FOR_EACH (char, claim, claims)
    style_line(INK_PLAIN, "  %s", claim);
  putchar('\n');
  print_diffs(explanation);
  print_experiments(explanation);
  asking_print_next(&asking, explanation);
}

static int answer(const Cli *cli, GError **error) {
  g_autoptr(json_t) explanation = explain_run(asking.bench, asking.question, &asking.wanted, error);
  if (!explanation)
    return EXIT_ERROR;
  if (cli->json) {
    json_count(explanation, "packed", asking.packed);
    cli_print_json(json_incref(explanation));
  } else {
    print_text(explanation);
  }
  return json_get_flag(explanation, "complete") ? EXIT_ANSWERED : EXIT_INCONCLUSIVE;
}

static int run(Cli *cli, GError **error) { return asking_run(cli, &asking, answer, error); }

const CliCommand command_explain = {.name = "explain",
                                    .usage = "PROBE",
                                    .summary =
                                        "Name the component behind a failure, by cross experiments",
                                    .least = 1,
                                    .most = 1,
                                    .options = options,
                                    .starts_children = TRUE,
                                    .run = run};
