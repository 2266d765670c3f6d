#include "service/alert_sender.h"

#include "base/progress.h"
#include "base/stop.h"
#include "db/alerts.h"
#include "service/alerts.h"

#define LEAST_PAUSE G_TIME_SPAN_SECOND
#define MOST_PAUSE (10 * G_TIME_SPAN_MINUTE)

static gpointer deliver(gpointer data) {
  AlertSender *sender = data;
  g_autoptr(GError) error = NULL;
  const gboolean delivered = alerts_deliver(sender->home, &error);
  if (!delivered && !stop_requested())
    progress_say("cubisect: %s", error->message);
  sender->pause = delivered ? LEAST_PAUSE : CLAMP(2 * sender->pause, LEAST_PAUSE, MOST_PAUSE);
  sender->next = g_get_monotonic_time() + sender->pause;
  sender->has_ended = TRUE;
  return NULL;
}

static void join(AlertSender *sender) {
  if (sender->thread)
    g_thread_join(g_steal_pointer(&sender->thread));
  sender->has_ended = FALSE;
}

void alert_sender_tick(AlertSender *sender, const Home *home, Db *db) {
  if (sender->has_ended)
    join(sender);
  if (sender->thread || g_get_monotonic_time() < sender->next || !db || !alerts_undelivered(db))
    return;
  sender->home = home;
  sender->thread = g_thread_new("alerts", deliver, sender);
}

void alert_sender_finish(AlertSender *sender) {
  join(sender);
  sender->pause = sender->next = 0;
}
