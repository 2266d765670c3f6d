#include "engine/gate.h"
#include "base/progress.h"
#include "cli/cli.h"
#include "cli/matrix.h"
#include "cli/project_options.h"
#include "cli/style.h"
#include "cli/trial_options.h"
#include "probe/corpus.h"

static TrialOptions trial_options;
static char *axis;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&axis, "The axis that the version is on", "AXIS"),
    TRIAL_OPTIONS_PACK(trial_options),
    TRIAL_OPTIONS_ARCH(trial_options),
    TRIAL_OPTIONS_JOBS(trial_options),
    {0}};

static void print_text(const json_t *gate, const char *version, int status) {
  print_items(gate, "fails", COLOUR_RED, "Fails");
  print_items(gate, "unknown", COLOUR_YELLOW, "Not shown to pass");
  const char *answer = status == EXIT_NEW_FAILURE ? "Not safe" : "Cannot tell";
  style_line(COLOUR_BOLD, "%s: on %s %s, %d passed, %zu failed, %zu unknown, %zu malformed.",
             status == EXIT_ANSWERED ? "Safe" : answer, json_get_text(gate, "axis"), version,
             (int)json_get_integer(gate, "passes"), json_get_length(gate, "fails"),
             json_get_length(gate, "unknown"), json_get_length(gate, "problems"));
  if (trial_options.sweep.pack)
    trial_options_print_pack(&trial_options, (guint)json_get_integer(gate, "packed"));
}

static int status_of(const json_t *gate) {
  if (json_get_length(gate, "fails"))
    return EXIT_NEW_FAILURE;
  if (json_get_length(gate, "problems"))
    return EXIT_ERROR;
  return json_get_length(gate, "unknown") ? EXIT_INCONCLUSIVE : EXIT_ANSWERED;
}

static int check_corpus(const Cli *cli, TrialRunner *runner, GError **error) {
  g_autoptr(Corpus) corpus = trial_options_load(cli, &trial_options, cli->args + 1, error);
  if (corpus && !corpus->probes->len)
    return error_set(error, "none of the probes can be loaded");
  g_autoptr(json_t) gate =
      corpus ? gate_run(runner, corpus->probes, axis, cli->args[0], &trial_options.sweep, error)
             : NULL;
  if (!gate)
    return EXIT_ERROR;
  json_object_set_new(gate, "problems", json_list(corpus->problems));
  const int status = status_of(gate);
  json_object_set_new(gate, "safe", json_boolean(status == EXIT_ANSWERED));
  if (cli->json)
    cli_print_json(json_incref(gate));
  else
    print_text(gate, cli->args[0], status);
  return status;
}

static int run(Cli *cli, GError **error) {
  project_options_apply(cli, NULL, error);
  return trial_options_run(cli, &trial_options, check_corpus, error);
}

const CliCommand command_gate = {
    .name = "gate",
    .usage = "VERSION [PROBE...]",
    .summary = "Try one version, and exit 0 only if every probe passes",
    .example = "gate 13.0",
    .least = 1,
    .most = G_MAXUINT,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
