#include "engine/bisect.h"

#include "base/error.h"
#include "base/list.h"
#include "cli/matrix.h"
#include "cli/trying.h"
#include "probe/corpus.h"
#include "search/wording.h"

#include <stdio.h>

static Trying trying;
static BisectOptions wanted;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&wanted.axis, "The axis to search", "AXIS"),
    CLI_TEXT("good", (gpointer)&wanted.good, "A version that passes", "VERSION"),
    CLI_TEXT("bad", (gpointer)&wanted.bad, "A version that fails", "VERSION"),
    CLI_TEXT("from", (gpointer)&wanted.source, "Where to fetch toolkits", "SOURCE"),
    {"budget", 0, 0, G_OPTION_ARG_INT, &wanted.budget, "The most trials to spend", "N"},
    TRYING_OPTIONS(trying),
    {0}};

static void print_json(const Bisection *bisection) {
  json_t *json = board_json(bisection->entries);
  for (guint i = 0; i < bisection->unseen->len; i++)
    json_object_set_new(json_array_get(json_object_get(json, "verdicts"), i), "not_looked_at",
                        json_list(bisection->unseen->pdata[i]));
  json_object_update_new(json, json_pack("{si si}", "installs", (int)bisection->installs, "packed",
                                         (int)bisection->packed));
  cli_print_json(json);
}

static void print_text(const Bench *bench, const Bisection *bisection) {
  for (guint i = 0; i < bisection->entries->len; i++) {
    const GPtrArray *unseen = bisection->unseen->pdata[i];
    g_autofree char *names = wording_versions(unseen);
    print_entry(bisection->entries->pdata[i]);
    if (unseen->len)
      style_line(INK_DIM, "  Not looked at: %s", names);
    putchar('\n');
  }
  style_line(INK_PLAIN, "Installed %u, compiled %u, ran %u.", bisection->installs,
             builder_compiles(bench->builder), bench->runs);
  if (bisection->packed) {
    trying_print_pack(&trying, bisection->packed);
    style_line(INK_PLAIN, "Then repeat this command, until it answers.");
  }
}

static int bisect_probe(const Cli *cli, Bench *bench, GError **error) {
  g_autoptr(Corpus) corpus = corpus_load(cli->probes, cli->args, &trying.overrides, error);
  if (corpus && corpus->problems->len)
    return error_set(error, "%s", (char *)corpus->problems->pdata[0]);
  wanted.sweep = trying.sweep;
  g_autoptr(Bisection) bisection =
      corpus ? bisect_run(bench, corpus->probes->pdata[0], &wanted, error) : NULL;
  if (!bisection)
    return EXIT_ERROR;
  if (cli->json)
    print_json(bisection);
  else
    print_text(bench, bisection);
  return board_is_conclusive(bisection->entries) ? EXIT_ANSWERED : EXIT_INCONCLUSIVE;
}

static int run(Cli *cli, GError **error) {
  if (wanted.budget < 0)
    return error_set(error, "--budget takes a number above 0");
  Bench *bench = trying_open(cli, &trying, error);
  const int status = bench ? bisect_probe(cli, bench, error) : EXIT_ERROR;
  bench_close(bench);
  return status;
}

const CliCommand command_bisect = {.name = "bisect",
                                   .usage = "PROBE",
                                   .summary = "Fetch and try the versions that the answer needs",
                                   .least = 1,
                                   .most = 1,
                                   .options = options,
                                   .starts_children = TRUE,
                                   .run = run};
