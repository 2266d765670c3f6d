#include "catalog/name_dates.h"

// What comes before a date, the date, and its separator.
#define DATED "\\A(.*?)(?<!\\d)(20\\d\\d([-._]?)[01]\\d\\3[0-3]\\d)"

guint days_in(const char *name) {
  g_autofree char *date = text_capture(DATED, name, 2);
  if (!date)
    return 0;
  g_autofree char *digits = g_regex_replace_literal(text_regex("\\D"), date, -1, 0, "", 0, NULL);
  const guint64 number = g_ascii_strtoull(digits, NULL, 10);
  const GDateDay day = (GDateDay)(number % 100);
  const GDateMonth month = (GDateMonth)(number / 100 % 100);
  const GDateYear year = (GDateYear)(number / 10000);
  if (!g_date_valid_dmy(day, month, year))
    return 0;
  GDate parsed = {0};
  g_date_set_dmy(&parsed, day, month, year);
  return g_date_get_julian(&parsed);
}

guint days_today(void) {
  GDate today = {0};
  g_date_set_time_t(&today, time(NULL));
  return g_date_get_julian(&today);
}

char *days_text(guint day, const char *separator) {
  GDate date = {0};
  g_date_set_julian(&date, day);
  return g_strdup_printf("%d%s%02d%s%02d", g_date_get_year(&date), separator,
                         g_date_get_month(&date), separator, g_date_get_day(&date));
}

static void add_between(GPtrArray *filled, const GPtrArray *real, const char *older,
                        const char *newer) {
  g_autofree char *start = text_capture(DATED, older, 1);
  g_autofree char *separator = text_capture(DATED, older, 3);
  const guint from = days_in(older), to = days_in(newer);
  for (guint day = from + 1; from && day < to; day++) {
    g_autofree char *date = days_text(day, separator);
    g_autofree char *name = g_strconcat(start, date, NULL);
    if (!list_has(real, name))
      list_add(filled, name);
  }
}

void days_add_missing(GPtrArray *versions) {
  g_autoptr(GPtrArray) real = list_copy(versions);
  g_ptr_array_set_size(versions, 0);
  for (guint i = 0; i < real->len; i++) {
    if (i)
      add_between(versions, real, real->pdata[i - 1], real->pdata[i]);
    list_add(versions, real->pdata[i]);
  }
}
