// Finding the directives in a source: in comments of any kind, and in docstrings.
#pragma once

#include "probe/probe.h"

typedef struct {
  int number;
  char *word;  // after "probe."; it may be a misspelling
  char *value; // with its continuation lines, and without the end of its comment
  gboolean colon;
} DirectiveLine;

// A list of DirectiveLine. `keys` are the known words. Unless `code` is NULL, `*code` gets the
// source without the directives, for the caller to free.
GPtrArray *directive_lines_find(const Probe *probe, const char *const *keys, char **code);
