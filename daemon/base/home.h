// Where state lives: below $CUBISECT_HOME, or in the XDG directories.
#pragma once

#include "base/config.h"

typedef struct {
  char *data;     // the database, and the store below it
  char *database; // cubisect.db
  char *store;    // fetched versions
  char *cache;    // anything that can be made again
  char *temp;     // the parent of scratch directories
  char *checkout; // the copy of probes-repository
  char *projects; // the probes of commands that were typed
  Config *config;
  gboolean is_subcommand; // the daemon started this process, and gave it its configuration
} Home;

// Set by the daemon: the configuration is on standard input, whatever the file has become.
#define HOME_CONFIG_ON_INPUT "CUBISECT_CONFIG_ON_INPUT"

// Reads the configuration, and creates nothing.
Home *home_open(GError **error);
void home_free(Home *home);

// Creates the directories, and checks that we may write there.
gboolean home_prepare(const Home *home, GError **error);

// The probes directory, for the caller to free. `given` is --probes, or NULL. A directory that the
// user named must exist, unless it `may_lack`.
char *home_probes(const Home *home, const char *given, gboolean may_lack, GError **error);
