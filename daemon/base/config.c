#include "base/config.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>

struct Config {
  char *path, *text;
  GHashTable *values; // "axis/key" -> value; the axis is empty for [cubisect]
  GPtrArray *axes;
};

static const char *const general_keys[] = {"probes",
                                           "host-compiler",
                                           "listen",
                                           "jobs",
                                           "compile-memory-mib",
                                           "store-mib",
                                           "schedule",
                                           "webhook",
                                           "slack-webhook",
                                           "public-url",
                                           "stall-after",
                                           "recent-versions",
                                           "probes-repository",
                                           "probes-branch",
                                           "executor",
                                           "slurm-partitions",
                                           "slurm-constraints",
                                           "slurm-options",
                                           "cache-mib",
                                           "inbox",
                                           NULL};
static const char *const number_keys[] = {"jobs",      "compile-memory-mib", "store-mib",
                                          "cache-mib", "recent-versions",    NULL};
static const char *const axis_keys[] = {
    "source", "channel", "index",  "mirror", "path",       "include",  "package", "with",
    "url",    "since",   "branch", "build",  "repository", "platform", "order",   NULL};

static gboolean check_value(const char *key, const char *value, GError **error) {
  static const char *const executors[] = {"local", "slurm", NULL};
  if (text_index(key, number_keys) >= 0 &&
      !g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, NULL, NULL))
    return error_set(error, "%s must be a whole number above 0, not '%s'", key, value);
  if (*value && !strcmp(key, "executor") && text_index(value, executors) < 0)
    return error_set(error, "executor is local or slurm, not '%s'", value);
  return !*value || strcmp(key, "slurm-options") != 0 ||
         g_shell_parse_argv(value, NULL, NULL, NULL) ||
         error_set(error, "slurm-options has a quote that is not closed");
}

static gboolean read_key(Config *config, GKeyFile *file, const char *group, const char *axis,
                         const char *written, GError **error) {
  g_autofree char *key = g_strdelimit(g_ascii_strdown(written, -1), "_", '-');
  const char *const *keys = *axis ? axis_keys : general_keys;
  if (text_index(key, keys) < 0) {
    g_autofree char *suggestion = text_suggest(key, keys);
    // Without its own '=', a line's key runs on into an address.
    return error_set(error, "[%s] has no key '%.*s'; %s", group, (int)strcspn(written, ":/"),
                     written, suggestion);
  }
  g_autofree char *value = g_strstrip(g_key_file_get_value(file, group, written, NULL));
  g_autofree char *unquoted = text_capture("^\"([^\"]*)\"$", value, 1);
  if (!check_value(key, unquoted ? unquoted : value, error))
    return FALSE;
  g_hash_table_insert(config->values, g_strconcat(axis, "/", key, NULL),
                      g_strdup(unquoted ? unquoted : value));
  return TRUE;
}

static gboolean read_group(Config *config, GKeyFile *file, const char *group, GError **error) {
  g_autofree char *name = g_strstrip(g_ascii_strdown(group, -1));
  g_autofree char *axis = text_capture("^axis\\s+([a-z0-9][a-z0-9._-]*)$", name, 1);
  if (!axis && strcmp(name, "cubisect") != 0)
    return error_set(error, "unknown section [%s]; write [cubisect] or [axis NAME]", group);
  if (axis)
    list_add_once(config->axes, axis);
  g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);
  for (char **key = keys; *key; key++)
    if (!read_key(config, file, group, axis ? axis : "", *key, error))
      return FALSE;
  return TRUE;
}

// GLib's own message quotes the line, which may hold a password.
static gboolean blame_line(const char *text, GError **error) {
  int number = 1;
  for (const char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n'), number++) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text, (gsize)(end - text + 1), G_KEY_FILE_NONE, NULL))
      break;
  }
  return error_set(error, "line %d is neither a [section] nor, below one, KEY = VALUE", number);
}

static gboolean read_text(Config *config, const char *text, GError **error) {
  g_autoptr(GKeyFile) file = g_key_file_new();
  // GLib knows only '#' comments.
  g_autofree char *plain = g_regex_replace_literal(text_regex("^\\h*;"), text, -1, 0, "#", 0, NULL);
  if (!g_key_file_load_from_data(file, plain, strlen(plain), G_KEY_FILE_NONE, NULL))
    return blame_line(plain, error);
  g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
  for (char **group = groups; *group; group++)
    if (!read_group(config, file, *group, error))
      return FALSE;
  return TRUE;
}

Config *config_load(const char *path, const char *from, GError **error) {
  Config *config =
      STRUCT_NEW(Config, .path = g_strdup(path), .values = TABLE_OF(g_free), .axes = list_new());
  if (!g_file_test(from, G_FILE_TEST_EXISTS))
    return config;
  g_autofree char *text = files_read_text(from, error);
  const char *valid = config->text = text ? g_utf8_make_valid(text, -1) : NULL;
  if (valid && read_text(config, valid, error))
    return config;
  if (valid)
    g_prefix_error(error, "%s: ", path);
  config_free(config);
  return NULL;
}

void config_free(Config *config) {
  if (!config)
    return;
  g_hash_table_unref(config->values);
  g_ptr_array_unref(config->axes);
  FREE_ALL(config->path, config->text, config);
}

const char *config_path(const Config *config) { return config->path; }

const char *config_text(const Config *config) { return config->text ? config->text : ""; }

const char *config_get(const Config *config, const char *axis, const char *key) {
  g_autofree char *name = g_strconcat(axis ? axis : "", "/", key, NULL);
  const char *value = g_hash_table_lookup(config->values, name);
  return value && *value ? value : NULL;
}

char *config_get_path(const Config *config, const char *axis, const char *key) {
  const char *value = config_get(config, axis, key);
  if (!value)
    return NULL;
  if (g_str_has_prefix(value, "~/"))
    return g_canonicalize_filename(value + 2, g_get_home_dir());
  g_autofree char *dir = g_path_get_dirname(config->path);
  return g_canonicalize_filename(value, dir);
}

guint64 config_get_number(const Config *config, const char *key, guint64 otherwise) {
  const char *value = config_get(config, NULL, key);
  return value ? g_ascii_strtoull(value, NULL, 10) : otherwise;
}

const GPtrArray *config_axes(const Config *config) { return config->axes; }
