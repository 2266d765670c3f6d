// Where state lives: below $CUBISECT_HOME, or in the XDG directories.
#pragma once

#include "base/config.h"

typedef struct {
  char *data;     // the database, and the store below it
  char *database; // cubisect.db
  char *store;    // fetched versions
  char *cache;    // anything that can be made again
  char *temp;     // the parent of scratch directories
  Config *config;
} Home;

// Reads the configuration, and creates nothing.
Home *home_open(GError **error);
void home_free(Home *home);

// Creates the directories, and checks that we may write there.
gboolean home_prepare(const Home *home, GError **error);
