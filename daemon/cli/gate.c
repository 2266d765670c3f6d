#include "engine/gate.h"
#include "base/error.h"
#include "base/list.h"
#include "base/progress.h"
#include "cli/cli.h"
#include "cli/style.h"
#include "cli/trying.h"
#include "probe/corpus.h"

static Trying trying;
static char *axis;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&axis, "The axis that the version is on", "AXIS"),
    TRYING_PACK(trying),
    TRYING_ARCH(trying),
    TRYING_JOBS(trying),
    {0}};

static void print_group(const json_t *gate, const char *member, Ink ink, const char *heading) {
  if (json_get_length(gate, member))
    style_line(ink, "%s", heading);
  FOR_JSON(item, gate, member) {
    const gboolean plain = json_says(item, "variant", "default");
    const char *conditions = json_get_text(item, "conditions");
    style_line(INK_PLAIN, "  %s%s%s (%s%s%s): %s", json_get_text(item, "probe"), plain ? "" : ":",
               plain ? "" : json_get_text(item, "variant"), json_get_text(item, "list"),
               *conditions ? ", " : "", conditions, json_get_text(item, "reason"));
  }
}

static void print_text(const json_t *gate, const char *version, int status) {
  print_group(gate, "fails", INK_RED, "Fails");
  print_group(gate, "unknown", INK_YELLOW, "Not shown to pass");
  const char *answer = status == EXIT_NEW_FAILURE ? "Not safe" : "Cannot tell";
  style_line(INK_BOLD, "%s: on %s %s, %d passed, %zu failed, %zu unknown, %zu malformed.",
             status == EXIT_ANSWERED ? "Safe" : answer, json_get_text(gate, "axis"), version,
             (int)json_get_integer(gate, "passes"), json_get_length(gate, "fails"),
             json_get_length(gate, "unknown"), json_get_length(gate, "problems"));
  if (trying.sweep.pack)
    trying_print_pack(&trying, (guint)json_get_integer(gate, "packed"));
}

static int status_of(const json_t *gate) {
  if (json_get_length(gate, "fails"))
    return EXIT_NEW_FAILURE;
  if (json_get_length(gate, "problems"))
    return EXIT_ERROR;
  return json_get_length(gate, "unknown") ? EXIT_INCONCLUSIVE : EXIT_ANSWERED;
}

static int check_corpus(const Cli *cli, Bench *bench, GError **error) {
  g_autoptr(Corpus) corpus = trying_load(cli, &trying, cli->args + 1, error);
  if (corpus && !corpus->probes->len)
    return error_set(error, "none of the probes can be loaded");
  g_autoptr(json_t) gate =
      corpus ? gate_run(bench, corpus->probes, axis, cli->args[0], &trying.sweep, error) : NULL;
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
  Bench *bench = trying_open(cli, &trying, error);
  const int status = bench ? check_corpus(cli, bench, error) : EXIT_ERROR;
  bench_close(bench);
  return status;
}

const CliCommand command_gate = {.name = "gate",
                                 .usage = "VERSION [PROBE...]",
                                 .summary =
                                     "Try one version, and exit 0 only if every probe passes",
                                 .least = 1,
                                 .most = G_MAXUINT,
                                 .options = options,
                                 .starts_children = TRUE,
                                 .run = run};
