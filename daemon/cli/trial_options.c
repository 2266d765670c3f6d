#include "cli/trial_options.h"

#include "base/progress.h"
#include "cli/project_options.h"
#include "cli/style.h"
#include "db/questions.h"
#include "execute/pack.h"
#include "model/at_option.h"

char *trial_options_read_arch(const char *typed, GError **error) {
  g_autofree char *lower = g_ascii_strdown(typed, -1);
  g_autofree char *number =
      g_str_is_ascii(lower) ? text_capture("^(?:sm_?)?(\\d{2,3}[af]?)$", lower, 1) : NULL;
  if (!number)
    return error_null(error, "--arch takes a target such as sm_90, not '%s'", typed);
  return g_strconcat("sm_", number, NULL);
}

TrialRunner *trial_options_open_runner(const Cli *cli, TrialOptions *trial_options,
                                       GError **error) {
  const char *pack = trial_options->sweep.pack;
  trial_options->sweep.plan.packing = pack != NULL;
  const gboolean valid =
      (trial_options->jobs >= 0 || error_set(error, "--jobs takes a number above 0")) &&
      (!pack || pack_check_path(pack, error)) &&
      (!trial_options->arch ||
       (trial_options->sweep.plan.arch = trial_options_read_arch(trial_options->arch, error))) &&
      (trial_options->sweep.plan.at = at_option_read(trial_options->at, error));
  project_options_fill_env(&trial_options->overrides);
  TrialRunner *runner = valid ? trial_runner_open(cli->home, (guint)trial_options->jobs,
                                                  pack || trial_options->here, error)
                              : NULL;
  if (runner)
    supplier_set_source(builder_supplier(runner->builder), trial_options->source);
  return runner;
}

int trial_options_run(const Cli *cli, TrialOptions *trial_options, TrialWork work, GError **error) {
  TrialRunner *runner = trial_options_open_runner(cli, trial_options, error);
  const int status = runner ? work(cli, runner, error) : EXIT_ERROR;
  trial_runner_close(runner);
  return status;
}

Corpus *trial_options_load(const Cli *cli, const TrialOptions *trial_options, char *const *picks,
                           GError **error) {
  g_autoptr(Corpus) corpus = corpus_load(cli->probes, picks, &trial_options->overrides, error);
  if (!corpus)
    return NULL;
  FOR_EACH (char, problem, corpus->problems)
    progress_say("%s", problem);
  g_autoptr(GPtrArray) left_out = *picks ? list_new() : corpus_left_out(cli->probes);
  FOR_EACH (char, message, left_out)
    progress_say("%s", message);
  if (corpus->probes->len || corpus->problems->len)
    return g_steal_pointer(&corpus);
  error_set(error,
            "there are no probes in %s; name a file, add --probes DIR, or start one with "
            "`cubisect new NAME`",
            cli->probes);
  return NULL;
}

gboolean trial_options_note_question(TrialRunner *runner, const GPtrArray *probes, const char *axis,
                                     GError **error) {
  db_begin(runner->db);
  FOR_EACH (Probe, probe, probes)
    questions_save(runner->db, probe->name, probe->path, probe->options, axis, runner->run);
  return db_commit(runner->db, error);
}

void trial_options_print_pack(const TrialOptions *trial_options, guint cells) {
  g_autofree char *name = g_path_get_basename(trial_options->sweep.pack);
  g_autofree char *quoted = g_shell_quote(name);
  const char *shown = g_str_is_ascii(name) && text_matches("^[\\w.-]+$", name) ? name : quoted;
  style_line(COLOUR_PLAIN, "Packed %u cells into %s.", cells, trial_options->sweep.pack);
  style_line(COLOUR_PLAIN, "On the GPU machine:  sh %s", shown);
  style_line(COLOUR_PLAIN, "Then back here:      cubisect import %s.results", shown);
}
