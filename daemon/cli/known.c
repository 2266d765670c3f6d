#include "explain/known.h"

#include "cli/cli.h"
#include "cli/known_text.h"
#include "cli/trial_options.h"

static char *typed_arch;

static const GOptionEntry options[] = {
    CLI_TEXT("arch", (gpointer)&typed_arch, "Leave out the bugs of other targets", "ARCH"), {0}};

static void print_text(const json_t *known) {
  const char *version = json_get_text(known, "version");
  style_line(COLOUR_DIM, KNOWN_ORIGIN);
  g_autofree char *heading =
      g_strconcat("Known bugs", *version ? " of CUDA " : NULL, version, NULL);
  known_text_bugs(known, "bugs", COLOUR_RED, heading, TRUE);
  known_text_bugs(known, "unmeasured", COLOUR_YELLOW, "Probes with no published result for this",
                  FALSE);
  known_text_never_measured(known);
  if (json_get_length(known, "bugs"))
    style_line(COLOUR_DIM, "CUDACC_VERSION is __CUDACC_VER_MAJOR__ * 100000 + __CUDACC_VER_MINOR__ "
                           "* 1000 + __CUDACC_VER_BUILD__.");
  if (*version)
    style_line(COLOUR_BOLD,
               "Bugs: %zu. Probes that pass: %d. Not measured: %zu. The corpus is only a sample of "
               "what can break.",
               json_get_length(known, "bugs"), (int)json_get_integer(known, "unaffected"),
               json_get_length(known, "unmeasured"));
}

static int run(Cli *cli, GError **error) {
  g_autofree char *arch = typed_arch ? trial_options_read_arch(typed_arch, error) : NULL;
  g_autoptr(GPtrArray) all = *error ? NULL : known_load(cli->home, error);
  g_autoptr(json_t) known = all ? known_of_version(all, cli->args[0], arch, error) : NULL;
  if (!known)
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(json_incref(known));
  else
    print_text(known);
  return EXIT_ANSWERED;
}

const CliCommand command_known = {
    .name = "known",
    .usage = "[VERSION]",
    .summary = "List the published bugs of a CUDA version; needs no toolkit or GPU",
    .example = "known 12.8 --arch sm_90",
    .most = 1,
    .options = options,
    .may_lack_probes = TRUE,
    .run = run,
};
