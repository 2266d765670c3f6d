// When runs are due: "02:00" or "02:00 14:00" in local time, "every 6h", or "off".
// Times are microseconds since 1970.
#pragma once

#include <glib.h>

enum { SCHEDULE_MOST_TIMES = 24 };

typedef struct {
  gint64 every; // or 0
  guint count;  // times of day
  int minutes[SCHEDULE_MOST_TIMES];
} Schedule;

// A length of time such as "90m" or "2 hours", or 0 when the text is none.
gint64 schedule_span(const char *text);

// NULL is the default, 02:00.
gboolean schedule_parse(Schedule *schedule, const char *text, GError **error);

// When the run after one that began at `last` is due. 0 for never.
gint64 schedule_next(const Schedule *schedule, gint64 last);
