#include "cli/known_text.h"
#include "cli/matrix.h"
#include "cli/project_options.h"
#include "cli/trial_options.h"
#include "engine/nested_bisect.h"
#include "explain/known.h"
#include "probe/corpus.h"
#include "search/verdict_text.h"

#include <stdio.h>

static TrialOptions trial_options;
static BisectOptions wanted;
static ProjectOptions project;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&wanted.axis, "The axis to search", "AXIS"),
    CLI_TEXT("good", (gpointer)&wanted.good, "A version that passes", "VERSION"),
    CLI_TEXT("bad", (gpointer)&wanted.bad, "A version that fails", "VERSION"),
    CLI_TEXT("from", (gpointer)&wanted.source, "Where to fetch toolkits", "SOURCE"),
    {"budget", 0, 0, G_OPTION_ARG_INT, &wanted.budget, "The most trials to spend", "N"},
    PROJECT_OPTIONS(project),
    TRIAL_OPTIONS(trial_options),
    {0}};

static json_t *findings_json(const Home *home, const GPtrArray *findings) {
  json_t *verdicts = json_array();
  FOR_EACH (BisectResult, finding, findings) {
    g_autoptr(GPtrArray) answers = list_of_one(finding->answer);
    g_autoptr(json_t) one_probe = verdict_query_json(answers);
    json_t *verdict = json_array_get(json_object_get(one_probe, "verdicts"), 0);
    json_object_update_new(
        verdict, json_pack("{so so sO so so}", "not_looked_at", json_list(finding->unseen),
                           "within", json_text(finding->within), "subjects", finding->subjects,
                           "followed", findings_json(home, finding->followed), "not_followed",
                           json_list(finding->not_followed)));
    known_add_like(verdict, home, finding->answer);
    json_array_append(verdicts, verdict);
  }
  return verdicts;
}

static void print_json(const Home *home, const Probe *probe, const Bisection *nested) {
  cli_print_json(json_pack("{ss so si si}", "probe", probe->name, "verdicts",
                           findings_json(home, nested->results), "installs", (int)nested->installs,
                           "packed", (int)nested->packed));
}

static void print_finding(const Home *home, const BisectResult *finding) {
  if (finding->within)
    style_line(COLOUR_BOLD, "Within %s:", finding->within);
  // These bounds are not the user's to correct.
  if (finding->within && finding->answer->verdict->doubt == DOUBT_BOUNDS) {
    style_line(COLOUR_PLAIN, "  %s", finding->answer->note);
    putchar('\n');
    return;
  }
  print_answer(finding->answer);
  FOR_MEMBER (commit, subject, finding->subjects) {
    style_line(COLOUR_PLAIN, "  %s  %s", commit, json_string_value(subject));
  }
  g_autofree char *names = verdict_text_versions(finding->unseen);
  if (finding->unseen->len)
    style_line(COLOUR_DIM, "  Not looked at: %s", names);
  FOR_EACH (char, why, finding->not_followed)
    style_line(COLOUR_PLAIN, "  Cannot follow %s", why);
  known_text_like(home, finding->answer);
  putchar('\n');
  FOR_EACH (BisectResult, below, finding->followed)
    print_finding(home, below);
}

static void print_text(const TrialRunner *runner, const Bisection *nested) {
  FOR_EACH (BisectResult, finding, nested->results)
    print_finding(runner->home, finding);
  style_line(COLOUR_PLAIN, "Installed %u, compiled %u, ran %u.", nested->installs,
             builder_compiles(runner->builder), runner->runs);
  if (nested->packed) {
    trial_options_print_pack(&trial_options, nested->packed);
    style_line(COLOUR_PLAIN, "Then repeat this command, until it answers.");
  }
}

static int bisect_probe(const Cli *cli, TrialRunner *runner, GError **error) {
  g_autoptr(Corpus) corpus = corpus_load(cli->probes, cli->args, &trial_options.overrides, error);
  if (corpus && corpus->problems->len)
    return error_set(error, "%s", (char *)corpus->problems->pdata[0]);
  wanted.sweep = trial_options.sweep;
  g_autoptr(Bisection) all =
      corpus ? nested_bisect_everywhere(runner, corpus->probes->pdata[0], &wanted, error) : NULL;
  if (!all || !trial_options_note_question(runner, corpus->probes, wanted.axis, error))
    return EXIT_ERROR;
  if (cli->json)
    print_json(cli->home, corpus->probes->pdata[0], all);
  else
    print_text(runner, all);
  FOR_EACH (BisectResult, finding, all->results)
    if (finding->answer->verdict->status == STATUS_INCONCLUSIVE)
      return EXIT_INCONCLUSIVE;
  return all->packed ? EXIT_INCONCLUSIVE : EXIT_ANSWERED;
}

static int run(Cli *cli, GError **error) {
  if (wanted.budget < 0)
    return error_set(error, "--budget takes a number above 0");
  if (!project_options_apply(cli, &project, error))
    return EXIT_ERROR;
  if (!*cli->args)
    return error_set(error, "usage: cubisect bisect %s", command_bisect.usage);
  trial_options.source = wanted.source;
  return trial_options_run(cli, &trial_options, bisect_probe, error);
}

const CliCommand command_bisect = {
    .name = "bisect",
    .usage = "PROBE | [--build CMD] -- COMMAND...",
    .summary = "Fetch and try the versions that the answer needs",
    .example = "bisect --good 12.4 --bad 13.0 --from conda --build make -- ./test",
    .takes_command = TRUE,
    .most = 1,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
