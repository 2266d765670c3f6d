#include "cli/trying.h"

#include "base/error.h"
#include "base/list.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/style.h"
#include "db/questions.h"
#include "execute/pack.h"

static gboolean read_arch(Trying *trying, GError **error) {
  g_autofree char *lower = g_ascii_strdown(trying->arch, -1);
  g_autofree char *number =
      g_str_is_ascii(lower) ? text_capture("^(?:sm_?)?(\\d{2,3}[af]?)$", lower, 1) : NULL;
  trying->sweep.plan.arch = number ? g_strconcat("sm_", number, NULL) : NULL;
  return number || error_set(error, "--arch takes a target such as sm_90, not '%s'", trying->arch);
}

Bench *trying_open(const Cli *cli, Trying *trying, GError **error) {
  const char *pack = trying->sweep.pack;
  trying->sweep.plan.packing = pack != NULL;
  const gboolean valid = (trying->jobs >= 0 || error_set(error, "--jobs takes a number above 0")) &&
                         (!pack || pack_check_path(pack, error)) &&
                         (!trying->arch || read_arch(trying, error));
  return valid ? bench_open(cli->home, (guint)trying->jobs, pack || trying->here, error) : NULL;
}

Corpus *trying_load(const Cli *cli, const Trying *trying, char *const *picks, GError **error) {
  g_autoptr(Corpus) corpus = corpus_load(cli->probes, picks, &trying->overrides, error);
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

gboolean trying_note_question(Bench *bench, const GPtrArray *probes, const char *axis,
                              GError **error) {
  db_begin(bench->db);
  FOR_EACH (Probe, probe, probes)
    questions_save(bench->db, probe->name, probe->path, probe->options, axis, bench->run);
  return db_commit(bench->db, error);
}

void trying_print_pack(const Trying *trying, guint cells) {
  g_autofree char *name = g_path_get_basename(trying->sweep.pack);
  g_autofree char *quoted = g_shell_quote(name);
  const char *shown = g_str_is_ascii(name) && text_matches("^[\\w.-]+$", name) ? name : quoted;
  style_line(INK_PLAIN, "Packed %u cells into %s.", cells, trying->sweep.pack);
  style_line(INK_PLAIN, "On the GPU machine:  sh %s", shown);
  style_line(INK_PLAIN, "Then back here:      cubisect import %s.results", shown);
}
