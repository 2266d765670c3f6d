#include "results/compare.h"

#include "base/progress.h"
#include "cli/cli.h"
#include "cli/known_text.h"
#include "cli/matrix.h"
#include "cli/style.h"
#include "explain/known.h"
#include "probe/corpus.h"

#include <stdio.h>

enum { MOST_UNKNOWN = 10 };

static char *axis;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&axis, "The axis that the versions are on", "AXIS"), {0}};

static void print_group(const json_t *comparison, const char *member, Colour colour,
                        const char *heading) {
  if (json_get_length(comparison, member))
    putchar('\n');
  print_items(comparison, member, colour, heading);
}

// Dozens of probes that were never swept would push what breaks off the screen.
static void print_unknown(const json_t *comparison) {
  json_t *first = json_array();
  FOR_JSON (item, comparison, "unknown")
    if (json_array_size(first) < MOST_UNKNOWN)
      json_array_append_new(first, json_deep_copy(item));
  const size_t more = json_get_length(comparison, "unknown") - json_array_size(first);
  g_autoptr(json_t) shown = json_pack("{so}", "unknown", first);
  print_group(shown, "unknown", COLOUR_YELLOW, "Unknown");
  if (more)
    printf("  and %zu more, which --json lists\n", more);
}

static const char *side_of(const json_t *list, const char *side) {
  return *json_get_text(list, side) ? json_get_text(list, side) : "no known version";
}

static void print_known(const json_t *known) {
  if (!json_is_object(known))
    return;
  known_text_bugs(known, "breaks", COLOUR_RED,
                  "Known bugs that appear (published by cubisect; see `cubisect known`)", FALSE);
  known_text_bugs(known, "fixes", COLOUR_GREEN, "Known bugs that go away (published by cubisect)",
                  FALSE);
  known_text_never_measured(known);
  putchar('\n');
}

// The published results are shown beside the user's own, and never decide whether it is safe.
static json_t *known_for(const Cli *cli) {
  g_autoptr(GPtrArray) known = known_load(cli->home, NULL);
  return known ? known_between(known, cli->args[0], cli->args[1]) : NULL;
}

static void print_text(const json_t *comparison, const GPtrArray *problems) {
  FOR_JSON (list, comparison, "lists") {
    style_line(COLOUR_BOLD, "%s: from %s to %s", json_get_text(list, "list"), side_of(list, "from"),
               side_of(list, "to"));
  }
  print_group(comparison, "breaks", COLOUR_RED, "Breaks");
  print_group(comparison, "fixes", COLOUR_GREEN, "Fixed");
  print_group(comparison, "still_fails", COLOUR_BOLD, "Still fails");
  print_unknown(comparison);
  putchar('\n');
  print_known(json_object_get(comparison, "known"));
  FOR_EACH (char, problem, problems)
    style_line(COLOUR_YELLOW, "%s", problem);
  style_line(COLOUR_BOLD, "%s", json_get_text(comparison, "summary"));
}

static int run(Cli *cli, GError **error) {
  g_autoptr(GPtrArray) problems = list_new();
  g_autoptr(Db) db = db_open(cli->home->database, DB_READ, error);
  if (!db)
    return EXIT_ERROR;
  const VerdictQuery query = {.probes_dir = cli->probes,
                              .axis = !g_strcmp0(axis, AXIS_DRIVER) ? AXIS_DRIVER : NULL,
                              .only_directory = cli->probes_given != NULL};
  g_autoptr(GPtrArray) answers = verdict_query_all(db, cli->home, &query, problems, error);
  g_autoptr(GPtrArray) left_out = corpus_left_out(cli->probes);
  FOR_EACH (char, message, left_out)
    progress_say("%s", message);
  g_autoptr(json_t) known = answers && !answers->len && !axis ? known_for(cli) : NULL;
  g_autoptr(json_t) comparison = known ? compare_without_probes() : NULL;
  if (answers && !comparison)
    comparison = compare_versions(cli->home, answers, axis, cli->args[0], cli->args[1], error);
  if (!comparison)
    return EXIT_ERROR;
  if (!known && json_says(comparison, "axis", AXIS_TOOLKIT))
    known = known_for(cli);
  json_object_set_new(comparison, "known", known ? json_incref(known) : json_null());
  compare_add_problems(comparison, problems);
  if (cli->json)
    cli_print_json(json_incref(comparison));
  else
    print_text(comparison, problems);
  const json_t *safe = json_object_get(comparison, "safe");
  return json_is_true(safe)    ? EXIT_ANSWERED
         : json_is_false(safe) ? EXIT_NEW_FAILURE
                               : EXIT_INCONCLUSIVE;
}

const CliCommand command_compare = {
    .name = "compare",
    .usage = "FROM TO",
    .summary = "Say what breaks and what gets fixed between two versions",
    .example = "compare 12.4 13.0",
    .least = 2,
    .most = 2,
    .options = options,
    .run = run,
};
