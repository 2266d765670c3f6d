#include "cli/asking.h"

#include "base/error.h"
#include "base/progress.h"
#include "cli/style.h"

// Every variant is loaded, since the one that was picked may be compared with another.
static gboolean load(const Cli *cli, Asking *asking, char **variant, GError **error) {
  Db *db = asking->bench->db;
  g_autofree char *path = board_find(db, cli->probes, cli->args[0], variant, error);
  g_autofree char *note = NULL;
  asking->axis = g_strdup(asking->wanted.axis);
  asking->probe = path ? board_load_as_asked(db, cli->home, path, &asking->trying.overrides,
                                             &asking->axis, &note, error)
                       : NULL;
  if (!asking->probe || (*variant && !corpus_has_variant(asking->probe, *variant, error)))
    return FALSE;
  if (note)
    progress_say("%s", note);
  return TRUE;
}

static gboolean choose(const Cli *cli, Asking *asking, GError **error) {
  g_autofree char *variant = NULL;
  if (!load(cli, asking, &variant, error))
    return FALSE;
  g_free((char *)asking->wanted.axis);
  asking->wanted.axis = asking->axis;
  asking->wanted.sweep = asking->trying.sweep;
  if (asking->axis && !bisect_add_axis(cli->home, asking->probe, asking->axis, error))
    return FALSE;
  asking->question = question_choose(asking->bench, asking->probe, variant, &asking->wanted,
                                     &asking->packed, error);
  g_autoptr(GPtrArray) probes = g_ptr_array_new();
  g_ptr_array_add(probes, asking->probe);
  // With no options of its own it has gone on from the last question, which stays the last.
  return asking->question && (!overrides_given(&asking->trying.overrides) ||
                              trying_note_question(asking->bench, probes, asking->axis, error));
}

int asking_run(const Cli *cli, Asking *asking, int (*answer)(const Cli *, GError **),
               GError **error) {
  asking->bench = trying_open(cli, &asking->trying, error);
  const int status = asking->bench && choose(cli, asking, error) ? answer(cli, error) : EXIT_ERROR;
  question_free(asking->question);
  probe_free(asking->probe);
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
