#include "service/settings.h"

#include "catalog/axis.h"
#include "catalog/catalog.h"
#include "service/alerts.h"

enum { DEFAULT_RECENT = 10 };

void settings_free(Settings *settings) {
  if (settings)
    FREE_ALL(settings->probes, settings->inbox);
  g_free(settings);
}

static gboolean check_axes(const Home *home, GError **error) {
  g_autoptr(GPtrArray) lists = catalog_lists(home);
  Axis axis;
  FOR_EACH (char, list, lists)
    if (catalog_is_named(home, list) && !axis_open(&axis, home, list, error))
      return FALSE;
  return TRUE;
}

Settings *settings_read(Home *home, const char *probes, GError **error) {
  const Config *config = home->config;
  const char *stall = config_get(config, NULL, "stall-after");
  g_autoptr(Settings) settings =
      STRUCT_NEW(Settings, .home = home, .probes = home_probes(home, probes, FALSE, error),
                 .probes_given = probes != NULL, .stall_after = schedule_span(stall ? stall : "2h"),
                 .recent = (guint)config_get_number(config, "recent-versions", DEFAULT_RECENT));
  settings->inbox = config_get(config, NULL, "inbox") ? config_get_path(config, NULL, "inbox")
                                                      : g_build_filename(home->data, "inbox", NULL);
  if (!settings->probes || !check_axes(home, error))
    return NULL;
  if (schedule_parse(&settings->schedule, config_get(config, NULL, "schedule"), error) &&
      (settings->stall_after ||
       error_set(error, "stall-after is a time such as 90m or 2h, not '%s'", stall)) &&
      alerts_check(config, error))
    return g_steal_pointer(&settings);
  g_prefix_error(error, "%s: ", config_path(config));
  return NULL;
}
