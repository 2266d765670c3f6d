// At most one run goes on at a time, as a subcommand. A whole run starts when the schedule says so,
// and a run of what changed starts after a restart. A run that stalls, or keeps dying, is ended in
// the database with one alert.
#include "service/run_scheduler.h"

#include "base/activity.h"
#include "base/progress.h"
#include "service/alerts.h"
#include "service/nightly.h"
#include "service/subcommand.h"

// A run that dies is resumed, since it may have been killed for no fault of its own.
enum { MOST_DEATHS = 3 };

struct RunScheduler {
  Subcommand subcommand;
  gboolean whole;
  gint64 began;     // when the subcommand started
  gboolean changed; // some cells may never have been tried
  guint deaths;     // in a row
  gint64 given_up;  // when the last whole run that could not be ended in the database began
  gint64 anchor;    // stands in for a run that began in the future, after the clock has gone back
  char *beat;       // the last sign of progress,
  gint64 beat_at;   // and when it was seen
  char *failure;    // why the run is to be ended, until the database has that
  RunState state;
};

RunScheduler *run_scheduler_new(void) { return g_new0(RunScheduler, 1); }

void run_scheduler_free(RunScheduler *scheduler) {
  subcommand_end(&scheduler->subcommand);
  FREE_ALL(scheduler->beat, scheduler->failure, scheduler);
}

void run_scheduler_request(RunScheduler *scheduler) { scheduler->changed = TRUE; }

void run_scheduler_restart(RunScheduler *scheduler) {
  scheduler->changed = TRUE;
  subcommand_stop(&scheduler->subcommand);
}

// Takes `why`.
static void give_up(RunScheduler *scheduler, RunState state, char *why) {
  progress_say("cubisect: a run did not finish: %s", why);
  g_free(scheduler->failure);
  scheduler->failure = why;
  scheduler->state = state;
  scheduler->deaths = 0;
  if (scheduler->whole)
    scheduler->given_up = scheduler->began;
}

static void store_failure(RunScheduler *scheduler, const Home *home, Db *db) {
  db_begin(db);
  g_autoptr(Run) run = runs_latest(db, scheduler->whole);
  if (!run || run->state != RUN_UNFINISHED) { // it died before it could store itself
    run_free(run);
    run = run_new(runs_new_mark(db), scheduler->whole);
  }
  alerts_give_up(db, home, run, scheduler->state, scheduler->failure);
  if (db_commit(db, NULL))
    g_clear_pointer(&scheduler->failure, g_free);
}

// Our subcommand may be waiting for a run that someone else started, so any run's progress counts.
static void check_progress(RunScheduler *scheduler, const Settings *settings) {
  g_autoptr(json_t) reports = activity_read(settings->home->temp);
  const json_t *report = NULL;
  for (size_t i = 0; i < json_array_size(reports); i++)
    if (json_object_get(json_array_get(reports, i), "run"))
      report = json_array_get(reports, i);
  char *beat = report ? json_line(report) : NULL;
  if (g_strcmp0(beat, scheduler->beat) != 0)
    scheduler->beat_at = g_get_monotonic_time();
  g_free(scheduler->beat);
  scheduler->beat = beat;
  if (scheduler->subcommand.stopped ||
      g_get_monotonic_time() - scheduler->beat_at < settings->stall_after)
    return;
  const char *phase = json_get_text(report, "phase");
  give_up(scheduler, RUN_STALLED,
          g_strdup_printf("it made no progress for %d s%s%s, and was stopped",
                          (int)(settings->stall_after / G_USEC_PER_SEC), *phase ? " while " : "",
                          phase));
  subcommand_stop(&scheduler->subcommand);
}

static void note_end(RunScheduler *scheduler, Db *db, const GError *failure) {
  g_autoptr(Run) run = db ? runs_latest(db, scheduler->whole) : NULL;
  // A run that noted its own failure has raised the alert itself.
  if (!failure || (run && run->state == RUN_FAILED && run->ended >= scheduler->began))
    scheduler->deaths = 0;
  else if (++scheduler->deaths == MOST_DEATHS)
    give_up(scheduler, RUN_FAILED, g_strdup(failure->message));
  else
    scheduler->changed = TRUE;
}

static gboolean is_due(RunScheduler *scheduler, const Settings *settings, Db *db) {
  g_autoptr(Run) last = db ? runs_latest(db, TRUE) : NULL;
  const gint64 now = g_get_real_time();
  if (!db || !db_check(db, NULL))
    return FALSE;
  if (nightly_resumes(settings, last) && !scheduler->failure)
    return TRUE;
  const gint64 began = MAX(last ? last->began : 0, scheduler->given_up);
  const gint64 earliest = scheduler->anchor ? MIN(scheduler->anchor, now) : now;
  scheduler->anchor = began > now ? earliest : 0;
  const gint64 next =
      schedule_next(&settings->schedule, scheduler->anchor ? scheduler->anchor : began);
  return next && next <= now;
}

static void start(RunScheduler *scheduler, const Settings *settings, gboolean whole) {
  g_autoptr(GPtrArray) words = list_split(whole ? "nightly" : "nightly --changed", " ");
  if (settings->probes_given)
    list_addf(words, "--probes=%s", settings->probes);
  scheduler->whole = whole;
  scheduler->changed = FALSE;
  scheduler->anchor = 0;
  scheduler->given_up = whole ? 0 : scheduler->given_up;
  scheduler->began = g_get_real_time();
  scheduler->beat_at = g_get_monotonic_time();
  g_autoptr(GError) error = NULL;
  if (!subcommand_start(&scheduler->subcommand, settings->home, words, &error))
    give_up(scheduler, RUN_FAILED, g_strdup(error->message));
}

void run_scheduler_tick(RunScheduler *scheduler, const Settings *settings, Db *db) {
  g_autoptr(GError) failure = NULL;
  if (subcommand_poll(&scheduler->subcommand, &failure))
    note_end(scheduler, db, failure);
  if (scheduler->subcommand.pid) {
    check_progress(scheduler, settings);
    return;
  }
  if (scheduler->failure && db)
    store_failure(scheduler, settings->home, db);
  const gboolean whole = is_due(scheduler, settings, db);
  if (whole || scheduler->changed)
    start(scheduler, settings, whole);
}
