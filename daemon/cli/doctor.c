#include "engine/doctor.h"

#include "cli/cli.h"
#include "cli/style.h"

static int run(Cli *cli, GError **error) {
  (void)error;
  static const char *const names[] = {"ok", "note", "problem"};
  static const Colour colours[] = {COLOUR_GREEN, COLOUR_YELLOW, COLOUR_RED};
  g_autoptr(GPtrArray) findings = doctor_examine(cli->home, cli->probes);
  g_autoptr(json_t) checks = json_array();
  int status = EXIT_ANSWERED;
  FOR_EACH (Diagnosis, finding, findings) {
    if (finding->health == HEALTH_PROBLEM)
      status = EXIT_ERROR;
    json_array_append_new(checks,
                          json_pack("{ss ss so}", "topic", finding->topic, "health",
                                    names[finding->health], "text", json_text(finding->text)));
    if (!cli->json) {
      style_print(colours[finding->health], 9, names[finding->health]);
      style_print(COLOUR_BOLD, 15, finding->topic);
      style_line(COLOUR_PLAIN, "%s", finding->text);
    }
  }
  if (cli->json)
    cli_print_json(json_pack("{sO}", "checks", checks));
  return status;
}

const CliCommand command_doctor = {
    .name = "doctor",
    .usage = "",
    .summary = "Say what is missing, and how to mend it",
    .example = "doctor",
    .starts_children = TRUE,
    .may_lack_probes = TRUE,
    .run = run,
};
