#include "isolate/isolate.h"

#include "cli/explain_request.h"
#include "cli/style.h"

static ExplainRequest request;
static char *output;

static const GOptionEntry options[] = {
    CLI_TEXT("output", (gpointer)&output,
             "The directory to put the new probe in; by default the probes directory", "DIR"),
    EXPLAIN_SIDES(request),
    EXPLAIN_SOURCE(request),
    TRIAL_OPTIONS_HERE(request.trial_options),
    {0}};

static void print_names(const char *label, const GPtrArray *names) {
  FOR_EACH (char, name, names)
    style_line(COLOUR_BOLD, "%-11s %s", label, name);
}

static void print_text(const Isolation *isolation) {
  style_line(COLOUR_PLAIN, "%s  %s %s passes, %s fails", isolation->name, isolation->list,
             isolation->good, isolation->bad);
  print_names("File", isolation->files);
  print_names("Kernel", isolation->kernels);
  if (isolation->workaround)
    style_line(COLOUR_BOLD, "%-11s %s", "Workaround", isolation->workaround);
  if (isolation->probe)
    style_line(COLOUR_BOLD, "%-11s %s", "Probe", isolation->probe);
  FOR_EACH (char, finding, isolation->findings)
    style_line(COLOUR_PLAIN, "  %s", finding);
  if (isolation->stopped)
    style_line(COLOUR_BOLD, "Stopped. %s", isolation->stopped);
  if (isolation->runs)
    style_line(COLOUR_DIM, "Runs of the test: %u", isolation->runs);
  if (isolation->probe)
    style_line(COLOUR_PLAIN, "Next: `cubisect reduce %s`, or `cubisect report %s`",
               strrchr(isolation->probe, '/') + 1, isolation->name);
}

static int answer(const Cli *cli, GError **error) {
  // The checkout of a probes repository is replaced at each fetch.
  if (!output && files_is_under(cli->probes, cli->home->checkout))
    return error_set(error, "the probes come from a repository, so name a directory with --output");
  g_autoptr(Isolation) isolation = isolate_run(request.runner, request.question, &request.wanted,
                                               output ? output : cli->probes, error);
  if (!isolation)
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(isolation_to_json(isolation));
  else
    print_text(isolation);
  const gboolean has_culprit = isolation->probe || isolation->files->len || isolation->kernels->len;
  return has_culprit ? EXIT_ANSWERED : EXIT_INCONCLUSIVE;
}

static int run(Cli *cli, GError **error) {
  request.trial_options.here = TRUE;
  return explain_request_run(cli, &request, answer, error);
}

const CliCommand command_isolate = {
    .name = "isolate",
    .usage = "PROBE",
    .summary = "Find the file and the kernel behind a project's failure, and make a probe of them",
    .example = "isolate solver",
    .least = 1,
    .most = 1,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
