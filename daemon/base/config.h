// cubisect.ini. Section and key names may be written in any letter case.
#pragma once

#include <glib.h>

typedef struct Config Config;

// A file that does not exist gives an empty configuration. Unknown sections and keys are errors.
// The text is read `from` a file that need not be the one at `path`.
Config *config_load(const char *path, const char *from, GError **error);
void config_free(Config *config);

const char *config_path(const Config *config);
const char *config_text(const Config *config);

// A value from [axis AXIS], or from [cubisect] when `axis` is NULL. NULL when it is not set.
const char *config_get(const Config *config, const char *axis, const char *key);

// The same as an absolute path: `~` is the home, and a relative one starts at the file's directory.
char *config_get_path(const Config *config, const char *axis, const char *key);

// A value that is known to be a positive whole number, or `otherwise`.
guint64 config_get_number(const Config *config, const char *key, guint64 otherwise);

// The names of the [axis NAME] sections. The list belongs to `config`.
const GPtrArray *config_axes(const Config *config);
