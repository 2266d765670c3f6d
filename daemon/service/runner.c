#include "service/runner.h"

#include "base/activity.h"
#include "base/list.h"
#include "base/progress.h"
#include "service/alerts.h"
#include "service/errand.h"
#include "service/nightly.h"

#include <string.h>

// A run that dies is resumed, since it may have been killed for no fault of its own.
enum { MOST_DEATHS = 3 };

struct Runner {
  Errand errand;
  gboolean whole;
  gint64 began;     // when the errand did
  gboolean changed; // some cells may never have been tried
  guint deaths;     // in a row
  gint64 given_up;  // when the last whole run that could not be ended in the database began
  gint64 anchor;    // stands in for a run that began in the future, after the clock has gone back
  char *beat;       // the last sign of progress,
  gint64 beat_at;   // and when it was seen
  char *verdict;    // why the run is to be ended, until the database has that
  RunState state;
};

Runner *runner_new(void) { return g_new0(Runner, 1); }

void runner_free(Runner *runner) {
  errand_end(&runner->errand);
  g_free(runner->beat);
  g_free(runner->verdict);
  g_free(runner);
}

void runner_restart(Runner *runner) {
  runner->changed = TRUE;
  errand_stop(&runner->errand);
}

// Takes `why`.
static void give_up(Runner *runner, RunState state, char *why) {
  progress_say("cubisect: a run did not finish: %s", why);
  g_free(runner->verdict);
  runner->verdict = why;
  runner->state = state;
  runner->deaths = 0;
  if (runner->whole)
    runner->given_up = runner->began;
}

static void store_verdict(Runner *runner, const Home *home, Db *db) {
  db_begin(db);
  g_autoptr(Run) run = runs_latest(db, runner->whole);
  if (!run || run->state != RUN_UNFINISHED) { // it died before it could store itself
    run_free(run);
    run = run_new(runs_new_mark(db), runner->whole);
  }
  alerts_give_up(db, home->config, run, runner->state, runner->verdict);
  if (db_commit(db, NULL))
    g_clear_pointer(&runner->verdict, g_free);
}

// Our errand may be waiting for a run that someone else started, so any run's progress counts.
static void check_progress(Runner *runner, const Settings *settings) {
  g_autoptr(json_t) reports = activity_read(settings->home->temp);
  const json_t *report = NULL;
  for (size_t i = 0; i < json_array_size(reports); i++)
    if (json_object_get(json_array_get(reports, i), "run"))
      report = json_array_get(reports, i);
  char *beat = report ? json_line(report) : NULL;
  if (g_strcmp0(beat, runner->beat) != 0)
    runner->beat_at = g_get_monotonic_time();
  g_free(runner->beat);
  runner->beat = beat;
  if (runner->errand.stopped || g_get_monotonic_time() - runner->beat_at < settings->stall_after)
    return;
  const char *phase = json_get_text(report, "phase");
  give_up(runner, RUN_STALLED,
          g_strdup_printf("it made no progress for %d s%s%s, and was stopped",
                          (int)(settings->stall_after / G_USEC_PER_SEC), *phase ? " while " : "",
                          phase));
  errand_stop(&runner->errand);
}

static void note_end(Runner *runner, Db *db, const GError *failure) {
  g_autoptr(Run) run = db ? runs_latest(db, runner->whole) : NULL;
  // One that failed in good order has told of that itself.
  if (!failure || (run && run->state == RUN_FAILED && run->ended >= runner->began))
    runner->deaths = 0;
  else if (++runner->deaths == MOST_DEATHS)
    give_up(runner, RUN_FAILED, g_strdup(failure->message));
  else
    runner->changed = TRUE;
}

static gboolean is_due(Runner *runner, const Settings *settings, Db *db) {
  g_autoptr(Run) last = db ? runs_latest(db, TRUE) : NULL;
  const gint64 now = g_get_real_time();
  if (!db || !db_check(db, NULL))
    return FALSE;
  if (nightly_resumes(settings, last) && !runner->verdict)
    return TRUE;
  const gint64 began = MAX(last ? last->began : 0, runner->given_up);
  runner->anchor = began <= now ? 0 : runner->anchor ? MIN(runner->anchor, now) : now;
  const gint64 next = schedule_next(&settings->schedule, runner->anchor ? runner->anchor : began);
  return next && next <= now;
}

static void start(Runner *runner, const Settings *settings, gboolean whole) {
  g_autoptr(GPtrArray) words = list_split(whole ? "nightly" : "nightly --changed", " ");
  if (settings->probes_given)
    list_addf(words, "--probes=%s", settings->probes);
  runner->whole = whole;
  runner->changed = FALSE;
  runner->anchor = 0;
  runner->given_up = whole ? 0 : runner->given_up;
  runner->began = g_get_real_time();
  runner->beat_at = g_get_monotonic_time();
  g_autoptr(GError) error = NULL;
  if (!errand_start(&runner->errand, settings->home, words, &error))
    give_up(runner, RUN_FAILED, g_strdup(error->message));
}

void runner_tick(Runner *runner, const Settings *settings, Db *db) {
  g_autoptr(GError) failure = NULL;
  if (errand_poll(&runner->errand, &failure))
    note_end(runner, db, failure);
  if (runner->errand.pid) {
    check_progress(runner, settings);
    return;
  }
  if (runner->verdict && db)
    store_verdict(runner, settings->home, db);
  const gboolean whole = is_due(runner, settings, db);
  if (whole || runner->changed)
    start(runner, settings, whole);
}
