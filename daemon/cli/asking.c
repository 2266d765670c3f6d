#include "cli/asking.h"

#include "base/error.h"
#include "cli/style.h"

// Every variant is loaded, since the one that was picked may be compared with another.
static gboolean choose(const Cli *cli, Asking *asking, GError **error) {
  g_autofree char *target = NULL;
  g_autofree char *variant = NULL;
  g_free(corpus_resolve(cli->probes, cli->args[0], FALSE, &target, &variant));
  const Overrides *overrides = &asking->trying.overrides;
  g_autoptr(Corpus) picked = corpus_load(cli->probes, cli->args, overrides, error);
  if (picked && picked->problems->len)
    return error_set(error, "%s", (char *)picked->problems->pdata[0]);
  asking->corpus =
      picked ? corpus_load(cli->probes, (char *[]){target, NULL}, overrides, error) : NULL;
  if (!asking->corpus)
    return FALSE;
  asking->wanted.sweep = asking->trying.sweep;
  asking->question = question_choose(asking->bench, asking->corpus->probes->pdata[0], variant,
                                     &asking->wanted, &asking->packed, error);
  return asking->question != NULL;
}

int asking_run(const Cli *cli, Asking *asking, int (*answer)(const Cli *, GError **),
               GError **error) {
  asking->bench = trying_open(cli, &asking->trying, error);
  const int status = asking->bench && choose(cli, asking, error) ? answer(cli, error) : EXIT_ERROR;
  question_free(asking->question);
  corpus_free(asking->corpus);
  bench_close(asking->bench);
  return status;
}

void asking_print_next(const Asking *asking, const json_t *explanation) {
  const guint packed = asking->packed + (guint)json_get_integer(explanation, "packed");
  if (packed) {
    trying_print_pack(&asking->trying, packed);
    style_line(INK_PLAIN, "Then repeat this command, until it answers.");
  } else if (json_get_integer(explanation, "waiting") ||
             asking->question->entry->verdict->doubt == DOUBT_WAITING) {
    style_line(INK_PLAIN, "Run it on a machine with a GPU, or carry the work to one with --pack.");
  }
}
