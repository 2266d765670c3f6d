#include "cli/cli.h"

#include "base/child.h"
#include "base/progress.h"
#include "base/stop.h"
#include "probe/corpus.h"

#include <stdio.h>
#include <unistd.h>

static const CliCommand *const commands[] = {
    &command_fetch,   &command_sweep,  &command_bisect, &command_first_bad, &command_explain,
    &command_isolate, &command_report, &command_reduce, &command_compare,   &command_gate,
    &command_known,   &command_ack,    &command_show,   &command_import,    &command_serve,
    &command_nightly, &command_export, &command_list,   &command_new,       &command_doctor,
    &command_retract, &command_backup};

void cli_print_json(json_t *json) {
  json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
  putchar('\n');
  json_decref(json);
}

void cli_use_installed_corpus(Cli *cli) {
  g_autofree char *dir = files_is_dir(cli->probes) ? NULL : corpus_installed();
  if (!dir)
    return;
  progress_say("There is no %s yet, so these are the probes that came with cubisect.", cli->probes);
  trial_set_text(&cli->probes, dir);
}

static void print_usage(FILE *to) {
  fputs("cubisect finds the CUDA version that broke a build, a test or a repro, and the one that "
        "fixed it.\n\n"
        "Usage: cubisect COMMAND [--probes DIR] [--json] ...\n\n",
        to);
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    fprintf(to, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
  fputs("\n`cubisect help COMMAND` gives a command's options and an example.\n", to);
}

static const CliCommand *find_command(const char *name, GError **error) {
  const char *names[G_N_ELEMENTS(commands) + 1] = {0};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    names[i] = commands[i]->name;
  const int index = text_index(name, names);
  g_autofree char *mend = text_suggest(name, names);
  if (index < 0)
    error_set(error, "unknown command '%s'; %s", name, mend);
  return index < 0 ? NULL : commands[index];
}

static gboolean parse(Cli *cli, const CliCommand *command, char ***words, GError **error) {
  const GOptionEntry common[] = {
      CLI_TEXT("probes", (gpointer)&cli->probes_given, "The probes directory", "DIR"),
      CLI_FLAG("json", &cli->json, "Print JSON"),
      CLI_TEXTS(G_OPTION_REMAINING, (gpointer)&cli->args, NULL, NULL),
      {0}};
  g_autofree char *program = g_strconcat("cubisect ", command->name, NULL);
  g_set_prgname(program);
  g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
  g_option_context_set_summary(context, command->summary);
  g_autofree char *example = g_strconcat("Example:\n  cubisect ", command->example, "\n", NULL);
  g_option_context_set_description(context, example);
  if (command->options)
    g_option_context_add_main_entries(context, command->options, NULL);
  g_option_context_add_main_entries(context, common, NULL);
  g_autoptr(GError) cause = NULL;
  if (!g_option_context_parse_strv(context, words, &cause))
    return error_set(error, "%s; see `%s --help`", cause->message, program);
  if (!cli->args)
    cli->args = g_new0(char *, 1);
  const guint count = g_strv_length(cli->args);
  return (count >= command->least && count <= command->most) ||
         error_set(error, "usage: %s %s", program, command->usage);
}

static int run(const CliCommand *command, char ***words, char **after_dashes, GError **error) {
  Cli cli = {.command = after_dashes};
  int status = EXIT_ERROR;
  if (command->starts_children && access(child_worker(), X_OK) != 0)
    error_from_errno(error, "%s must be beside cubisect; build or install it again",
                     child_worker());
  else if (parse(&cli, command, words, error) && (cli.home = home_open(error)) &&
           (cli.probes = home_probes(cli.home, cli.probes_given, command->may_lack_probes, error)))
    status = command->run(&cli, error);
  home_free(cli.home);
  g_free(cli.probes);
  g_free(cli.probes_given);
  g_strfreev(cli.args);
  return status;
}

// The shared options may come before the command.
static int command_position(int argc, char **argv) {
  int at = 1;
  while (at < argc && (!strcmp(argv[at], "--json") || g_str_has_prefix(argv[at], "--probes")))
    at += !strcmp(argv[at], "--probes") ? 2 : 1;
  return at;
}

// GLib does not take -j8, which is how people type it.
static char *spell_out(const char *word) {
  return g_str_has_prefix(word, "-j") && g_ascii_isdigit(word[2])
             ? g_strconcat("--jobs=", word + 2, NULL)
             : g_strdup(word);
}

int cli_main(int argc, char **argv) {
  const int position = command_position(argc, argv);
  const char *name = position < argc ? argv[position] : NULL;
  if (!g_strcmp0(name, "help") && position + 1 < argc && *argv[position + 1] != '-')
    return cli_main(3, (char *[]){argv[0], argv[position + 1], "--help"});
  if (!name || text_index(name, (const char *[]){"--help", "-h", "help", NULL}) >= 0) {
    print_usage(name ? stdout : stderr);
    return name ? EXIT_ANSWERED : EXIT_ERROR;
  }
  if (!strcmp(name, "--version"))
    return puts("cubisect " CUBISECT_VERSION) < 0 ? EXIT_ERROR : EXIT_ANSWERED;
  g_autoptr(GError) error = NULL;
  const CliCommand *command = find_command(name, &error);
  g_auto(GStrv) words = g_new0(char *, (gsize)argc);
  char **after_dashes = NULL;
  for (int i = 0, n = 0; i < argc && !after_dashes; i++) {
    if (command && command->takes_command && !strcmp(argv[i], "--"))
      after_dashes = argv + i + 1;
    else if (i != position)
      words[n++] = spell_out(argv[i]);
  }
  const int status = command ? run(command, &words, after_dashes, &error) : EXIT_ERROR;
  if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
    error_from_errno(&error, "cannot write the output");
  if (error)
    progress_say("cubisect: %s", error->message);
  if (command != &command_serve) // for the daemon, being told to stop is the normal end
    stop_finish();
  return error ? EXIT_ERROR : status;
}
