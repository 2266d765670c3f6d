#include "catalog/version_selection.h"
#include "cli/cli.h"
#include "cli/matrix.h"
#include "db/history.h"
#include "results/matrix.h"

#include <stdio.h>

static VerdictQuery query;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&query.axis, "The axis that VERSIONS are on", "AXIS"),
    CLI_OVERRIDES(query.overrides),
    {0}};

static void print_field(const char *name, const char *text) {
  g_autoptr(GPtrArray) lines = list_split(text, "\n");
  for (guint i = 0; i < lines->len; i++) {
    style_print(COLOUR_DIM, 11, i ? "" : name);
    style_line(COLOUR_PLAIN, "%s", (char *)lines->pdata[i]);
  }
}

static void print_trial(const ProbeVerdict *answer, const Cell *cell, const Trial *trial) {
  g_autofree char *label = matrix_label(answer);
  style_line(COLOUR_BOLD, "%s on %s %s: %s%s%s at %s", label, answer->list,
             cell_version(cell, answer->verdict->series->axis), outcome_names[trial->outcome],
             trial->kind ? ", " : "", kind_names[trial->kind], stage_names[trial->stage]);
  g_autoptr(GDateTime) at = g_date_time_new_from_unix_local(trial->at / G_USEC_PER_SEC);
  g_autofree char *time = at ? g_date_time_format(at, "%F %T") : g_strdup("");
  g_autofree char *where = g_strdup_printf("%s on %s %s", time, trial->machine, cell->gpu);
  g_autofree char *metrics = json_object_size(trial->metrics) ? json_line(trial->metrics) : NULL;
  print_field("  reason", trial->reason);
  print_field("  tried", where);
  print_field("  command", trial->command);
  print_field("  measured", metrics);
  for (size_t i = 0; i < json_array_size(trial->loaded); i++)
    print_field(i ? "" : "  loaded", json_string_value(json_array_get(trial->loaded, i)));
  print_field("  log", trial->log);
  putchar('\n');
}

static void show_version(Db *db, const ProbeVerdict *answer, const VersionCounts *version_counts,
                         json_t *into) {
  FOR_EACH (Cell, cell, version_counts->cells) {
    g_autoptr(GPtrArray) trials = history_latest(db, cell);
    FOR_EACH (Trial, trial, trials) {
      if (!into) {
        print_trial(answer, cell, trial);
        continue;
      }
      json_t *json = trial_to_json(trial);
      json_object_update_new(json, json_pack("{ss sO sO ss ss ss}", "variant", answer->variant,
                                             "versions", cell->versions, "builds", cell->builds,
                                             "gpu", cell->gpu, "arch", cell->arch, "host_compiler",
                                             cell->host_compiler));
      json_array_append_new(into, json);
    }
  }
}

static gboolean show_answers(Db *db, const GPtrArray *answers, const char *typed, json_t *into,
                             GError **error) {
  g_autoptr(GError) missed = NULL;
  gboolean matched = FALSE;
  FOR_EACH (ProbeVerdict, answer, answers) {
    g_autoptr(GPtrArray) versions = verdict_versions(answer->verdict, G_MAXUINT);
    g_autoptr(GPtrArray) wanted =
        selection_resolve(answer->list, versions, typed, "with trials", missed ? NULL : &missed);
    matched |= wanted != NULL;
    FOR_EACH (VersionCounts, version_counts, answer->verdict->series->versions)
      if (wanted && list_has(wanted, version_counts->version))
        show_version(db, answer, version_counts, into);
  }
  return (matched || !missed || error_set(error, "%s", missed->message)) && db_check(db, error);
}

static int run(Cli *cli, GError **error) {
  query.probes_dir = cli->probes;
  g_autoptr(Db) db = db_open(cli->home->database, DB_READ, error);
  g_autoptr(GPtrArray) answers =
      db ? verdict_query_probe(db, cli->home, &query, cli->args[0], NULL, error) : NULL;
  g_autoptr(json_t) trials = cli->json ? json_array() : NULL;
  const char *note = answers ? ((ProbeVerdict *)answers->pdata[0])->note : NULL;
  if (note && !cli->json)
    style_line(COLOUR_PLAIN, "%s", note);
  if (!answers || !show_answers(db, answers, cli->args[1] ? cli->args[1] : "all", trials, error))
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(json_pack("{sO so}", "trials", trials, "note", json_text(note)));
  return EXIT_ANSWERED;
}

const CliCommand command_show = {
    .name = "show",
    .usage = "PROBE [VERSIONS]",
    .summary = "Show a cell's latest trials: command, files loaded and log",
    .example = "show repro.cu 13.0",
    .least = 1,
    .most = 2,
    .options = options,
    .run = run,
};
