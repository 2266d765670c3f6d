#include "base/error.h"
#include "base/list.h"
#include "base/stop.h"
#include "cli/matrix.h"
#include "cli/trying.h"
#include "engine/follow.h"
#include "engine/sites.h"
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

static json_t *findings_json(const GPtrArray *findings) {
  json_t *verdicts = json_array();
  FOR_EACH (Finding, finding, findings) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_ptr_array_add(entries, (gpointer)finding->entry);
    g_autoptr(json_t) board = board_json(entries);
    json_t *verdict = json_array_get(json_object_get(board, "verdicts"), 0);
    json_object_update_new(
        verdict, json_pack("{so so sO so so}", "not_looked_at", json_list(finding->unseen),
                           "within", json_text(finding->within), "subjects", finding->subjects,
                           "followed", findings_json(finding->followed), "not_followed",
                           json_list(finding->not_followed)));
    json_array_append(verdicts, verdict);
  }
  return verdicts;
}

static void print_json(const Probe *probe, const Inquiry *inquiry) {
  cli_print_json(json_pack("{ss so si si}", "probe", probe->name, "verdicts",
                           findings_json(inquiry->findings), "installs", (int)inquiry->installs,
                           "packed", (int)inquiry->packed));
}

static void print_finding(const Finding *finding) {
  if (finding->within)
    style_line(INK_BOLD, "Within %s:", finding->within);
  // These bounds are not the user's to correct.
  if (finding->within && finding->entry->verdict->doubt == DOUBT_BOUNDS) {
    style_line(INK_PLAIN, "  %s", finding->entry->note);
    putchar('\n');
    return;
  }
  print_entry(finding->entry);
  const char *commit = NULL;
  json_t *subject = NULL;
  json_object_foreach (finding->subjects, commit, subject) {
    style_line(INK_PLAIN, "  %s  %s", commit, json_string_value(subject));
  }
  g_autofree char *names = wording_versions(finding->unseen);
  if (finding->unseen->len)
    style_line(INK_DIM, "  Not looked at: %s", names);
  FOR_EACH (char, why, finding->not_followed)
    style_line(INK_PLAIN, "  Cannot follow %s", why);
  putchar('\n');
  FOR_EACH (Finding, below, finding->followed)
    print_finding(below);
}

static void print_text(const Bench *bench, const Inquiry *inquiry) {
  FOR_EACH (Finding, finding, inquiry->findings)
    print_finding(finding);
  style_line(INK_PLAIN, "Installed %u, compiled %u, ran %u.", inquiry->installs,
             builder_compiles(bench->builder), bench->runs);
  if (inquiry->packed) {
    trying_print_pack(&trying, inquiry->packed);
    style_line(INK_PLAIN, "Then repeat this command, until it answers.");
  }
}

static gboolean is_repeated(const Finding *finding, const GPtrArray *findings) {
  FOR_EACH (Finding, other, findings)
    if (!g_strcmp0(other->entry->variant, finding->entry->variant) &&
        json_equal(other->entry->verdict->series->held, finding->entry->verdict->series->held))
      return TRUE;
  return FALSE;
}

// `all` borrows from the inquiries. What needs no GPU may have the same answer at every site.
static gboolean bisect_everywhere(Bench *bench, Probe *probe, GPtrArray *inquiries, Inquiry *all,
                                  GError **error) {
  for (guint i = 0; sites_visit(bench, i); i++) {
    Inquiry *inquiry = follow_run(bench, probe, &wanted, error);
    if (!inquiry)
      return FALSE;
    g_ptr_array_add(inquiries, inquiry);
    all->installs += inquiry->installs;
    all->packed += inquiry->packed;
    FOR_EACH (Finding, finding, inquiry->findings)
      if (!is_repeated(finding, all->findings))
        g_ptr_array_add(all->findings, finding);
  }
  return !stop_requested() || error_set(error, "stopped; the trials so far are kept");
}

static int bisect_probe(const Cli *cli, Bench *bench, GError **error) {
  g_autoptr(Corpus) corpus = corpus_load(cli->probes, cli->args, &trying.overrides, error);
  if (corpus && corpus->problems->len)
    return error_set(error, "%s", (char *)corpus->problems->pdata[0]);
  wanted.sweep = trying.sweep;
  g_autoptr(GPtrArray) inquiries = LIST_OF(inquiry_free);
  g_autoptr(GPtrArray) findings = g_ptr_array_new();
  Inquiry all = {.findings = findings};
  if (!corpus || !bisect_everywhere(bench, corpus->probes->pdata[0], inquiries, &all, error) ||
      !trying_note_question(bench, corpus->probes, wanted.axis, error))
    return EXIT_ERROR;
  if (cli->json)
    print_json(corpus->probes->pdata[0], &all);
  else
    print_text(bench, &all);
  FOR_EACH (Finding, finding, findings)
    if (finding->entry->verdict->status == STATUS_INCONCLUSIVE)
      return EXIT_INCONCLUSIVE;
  return all.packed ? EXIT_INCONCLUSIVE : EXIT_ANSWERED;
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
