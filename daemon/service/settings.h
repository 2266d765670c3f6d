// What the configuration asks of the service, checked once.
#pragma once

#include "base/common.h"
#include "base/home.h"
#include "base/schedule.h"

typedef struct {
  Home *home;   // borrowed
  char *probes; // the directory
  char *inbox;
  gboolean probes_given; // by --probes
  Schedule schedule;
  gint64 stall_after; // microseconds
  guint recent;       // versions of each named axis
} Settings;

// Refuses whatever would fail every run. `probes` is --probes, or NULL.
Settings *settings_read(Home *home, const char *probes, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)
