#include "base/schedule.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>

static int number_in(const char *pattern, const char *text, int group) {
  g_autofree char *digits = text_capture(pattern, text, group);
  return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : -1;
}

gint64 schedule_span(const char *text) {
  static const char form[] =
      "(?i)^\\s*([0-9]{1,6})\\s*([smhd])(?:(?:ec|econd|in|inute|our|ay)s?)?$";
  static const char units[] = "smhd";
  static const gint64 spans[] = {G_TIME_SPAN_SECOND, G_TIME_SPAN_MINUTE, G_TIME_SPAN_HOUR,
                                 G_TIME_SPAN_DAY};
  g_autofree char *unit = text_capture(form, text, 2);
  return unit ? number_in(form, text, 1) * spans[strchr(units, g_ascii_tolower(*unit)) - units] : 0;
}

static gboolean parse_times(Schedule *schedule, const char *text) {
  static const char form[] = "^([01]?[0-9]|2[0-3]):([0-5][0-9])$";
  g_autoptr(GPtrArray) words = list_split(text, " \t,");
  FOR_EACH (char, word, words) {
    if (!text_matches(form, word) || schedule->count == SCHEDULE_MOST_TIMES)
      return FALSE;
    schedule->minutes[schedule->count++] = 60 * number_in(form, word, 1) + number_in(form, word, 2);
  }
  return schedule->count > 0;
}

gboolean schedule_parse(Schedule *schedule, const char *text, GError **error) {
  *schedule = (Schedule){0};
  g_autofree char *lower = g_ascii_strdown(text && *text ? text : "02:00", -1);
  schedule->every = g_str_has_prefix(lower, "every") ? schedule_span(lower + strlen("every")) : 0;
  return !strcmp(lower, "off") || schedule->every || parse_times(schedule, lower) ||
         error_set(error, "schedule is times of day such as 02:00, 'every 6h' or 'off', not '%s'",
                   text);
}

// GLib moves a time that daylight saving skips to the end of the gap, and gives a repeated one
// always the same meaning, so each day has each of its times once.
static gint64 time_on(GDateTime *day, int minutes) {
  g_autoptr(GDateTime) at =
      g_date_time_new_local(g_date_time_get_year(day), g_date_time_get_month(day),
                            g_date_time_get_day_of_month(day), minutes / 60, minutes % 60, 0);
  return g_date_time_to_unix(at) * G_USEC_PER_SEC;
}

gint64 schedule_next(const Schedule *schedule, gint64 last) {
  if (schedule->every)
    return last + schedule->every;
  g_autoptr(GDateTime) today = g_date_time_new_from_unix_local(last / G_USEC_PER_SEC);
  g_autoptr(GDateTime) tomorrow = g_date_time_add_days(today, 1);
  gint64 next = 0;
  for (guint i = 0; i < schedule->count; i++) {
    const gint64 sooner = time_on(today, schedule->minutes[i]);
    const gint64 at = sooner > last ? sooner : time_on(tomorrow, schedule->minutes[i]);
    next = next ? MIN(next, at) : at;
  }
  return next;
}
