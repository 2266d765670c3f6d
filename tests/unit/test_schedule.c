// Each day has each of its runs once, whatever daylight saving does to it.
#include "base/schedule.h"

static void once_a_day(const char *zone, const char *time) {
  g_setenv("TZ", zone, TRUE);
  Schedule schedule;
  g_assert_true(schedule_parse(&schedule, time, NULL));
  g_autoptr(GDateTime) start = g_date_time_new_local(2026, 12, 31, 23, 59, 30);
  gint64 at = g_date_time_to_unix(start) * G_USEC_PER_SEC;
  int moved = 0;
  for (int day = 1; day <= 365; day++) {
    at = schedule_next(&schedule, at);
    g_autoptr(GDateTime) due = g_date_time_new_from_unix_local(at / G_USEC_PER_SEC);
    g_autofree char *shown = g_date_time_format(due, "%H:%M");
    g_assert_cmpint(g_date_time_get_day_of_year(due), ==, day);
    moved += g_strcmp0(shown, time) != 0;
  }
  g_assert_cmpint(moved, <=, 1); // the day on which that time does not exist
}

int main(void) {
  static const char *const zones[] = {"CET-1CEST,M3.5.0,M10.5.0/3", "EST5EDT,M3.2.0,M11.1.0",
                                      "CST5CDT,M3.2.0/0,M11.1.0/1", "UTC0"};
  static const char *const times[] = {"00:00", "00:30", "01:30", "02:00", "02:30", "23:30"};
  for (size_t zone = 0; zone < G_N_ELEMENTS(zones); zone++)
    for (size_t time = 0; time < G_N_ELEMENTS(times); time++)
      once_a_day(zones[zone], times[time]);
  return 0;
}
