#include "explain/reduce.h"

#include "cli/explain_request.h"
#include "cli/style.h"

static ExplainRequest request;
static char *output;
static int seconds;

static const GOptionEntry options[] = {
    CLI_TEXT("output", (gpointer)&output, "Where to write the result; by default beside the probe",
             "PATH"),
    {"seconds", 0, 0, G_OPTION_ARG_INT, &seconds, "Stop after this long", "N"},
    EXPLAIN_SIDES(request),
    TRIAL_OPTIONS_HERE(request.trial_options),
    {0}};

static int answer(const Cli *cli, GError **error) {
  Reduction reduction = {0};
  g_autoptr(Overrides) overrides = overrides_read(request.probe->options);
  const gboolean done =
      reduce_run(request.runner, request.question, overrides, output, seconds, &reduction, error);
  g_autofree char *path = reduction.path;
  if (done && cli->json)
    cli_print_json(json_pack("{so sb si si si}", "path", json_text(path), "finished",
                             reduction.finished, "lines_before", (int)reduction.lines_before,
                             "lines_after", (int)reduction.lines_after, "candidates",
                             (int)reduction.candidates));
  else if (done)
    style_line(COLOUR_PLAIN, "%s: from %u lines to %u, after %u candidates. The result is %s",
               reduction.finished ? "Finished" : "Stopped", reduction.lines_before,
               reduction.lines_after, reduction.candidates, path);
  return done ? EXIT_ANSWERED : EXIT_ERROR;
}

static int run(Cli *cli, GError **error) {
  if (seconds < 0)
    return error_set(error, "--seconds takes a number above 0");
  request.trial_options.here = TRUE;
  return explain_request_run(cli, &request, answer, error);
}

const CliCommand command_reduce = {
    .name = "reduce",
    .usage = "PROBE",
    .summary = "Make a smaller repro",
    .example = "reduce repro.cu --seconds 600",
    .least = 1,
    .most = 1,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
