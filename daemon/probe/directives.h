// The `probe.KEY: VALUE` comment lines.
#pragma once

#include "probe/probe.h"

typedef enum {
  KEY_TITLE,
  KEY_LINK,
  KEY_COMPILER,
  KEY_FLAGS,
  KEY_VARIANT,
  KEY_STAGE,
  KEY_LAUNCH,
  KEY_REQUIRES,
  KEY_SYMPTOM,
  KEY_CONTROL,
  KEY_LIMIT,
  KEY_TIMEOUT,
  KEY_TRIALS,
  KEY_USES,
  KEY_ARGS,
  KEY_ENV,
  KEY_MUST_NOT_COMPILE,
  KEY_REPLAY,
  KEY_SLOWER,
  KEY_METRIC,
  KEY_BETTER,
  KEY_TAGS,
  KEY_WORKAROUND,
  KEY_PROJECT,
  KEY_BUILD,
  KEY_SHELL_ENVIRONMENT,
  KEYS,
} Key;

// Reads probe->source into `probe`. `lines` gets the line of each key, or 0; on an error,
// `*line` is the line at fault.
gboolean directives_read(Probe *probe, int lines[KEYS], int *line, GError **error);

gboolean directives_set_symptom(Probe *probe, const char *pattern, GError **error);
// Sets KEY_SLOWER, KEY_METRIC or KEY_BETTER.
gboolean directives_set_slowdown(Probe *probe, Key key, const char *value, GError **error);
gboolean directives_add_args(Probe *probe, const char *text, GError **error);

// The directives as plain comment lines, with the overrides among them. `*code` gets the source
// without them, unless `code` is NULL. `left_out` has the bit 1 << key for each that is not wanted.
// The caller frees both.
char *directives_lift(const Probe *probe, const Overrides *overrides, guint left_out, char **code);
// Adds a directive whose value is these words, quoted, unless there are none.
void directives_add_words(GString *header, Key key, const GPtrArray *words);
