#include "service/courier.h"

#include "base/progress.h"
#include "base/stop.h"
#include "db/alerts.h"
#include "service/alerts.h"

#define LEAST_PAUSE G_TIME_SPAN_SECOND
#define MOST_PAUSE (10 * G_TIME_SPAN_MINUTE)

static gpointer deliver(gpointer data) {
  Courier *courier = data;
  g_autoptr(GError) error = NULL;
  const gboolean delivered = alerts_deliver(courier->home, &error);
  if (!delivered && !stop_requested())
    progress_say("cubisect: %s", error->message);
  courier->pause = delivered ? LEAST_PAUSE : CLAMP(2 * courier->pause, LEAST_PAUSE, MOST_PAUSE);
  courier->next = g_get_monotonic_time() + courier->pause;
  courier->back = TRUE;
  return NULL;
}

static void join(Courier *courier) {
  if (courier->thread)
    g_thread_join(g_steal_pointer(&courier->thread));
  courier->back = FALSE;
}

void courier_tick(Courier *courier, const Home *home, Db *db) {
  if (courier->back)
    join(courier);
  if (courier->thread || g_get_monotonic_time() < courier->next || !db || !alerts_undelivered(db))
    return;
  courier->home = home;
  courier->thread = g_thread_new("courier", deliver, courier);
}

void courier_rest(Courier *courier) {
  join(courier);
  courier->pause = courier->next = 0;
}
