#include "results/redaction.h"

#include "db/rows.h"
#include "db/trials.h"
#include "results/secrets.h"

enum { SHORTEST_INSIDE_A_WORD = 12, SHORTEST_PIECE = 8, MOST_REMEMBERED = 4096 };

struct Redaction {
  json_t *places;   // directory -> what stands for it
  GPtrArray *paths; // those directories, longest first
  GPtrArray *hosts, *secrets;
  GHashTable *done; // text -> what it becomes with the secrets that are known
};

static int longest_first(const char *a, const char *b) { return (int)strlen(b) - (int)strlen(a); }

void redaction_add_place(Redaction *redaction, const char *path, const char *name) {
  g_autofree char *real = files_resolve(path);
  const char *const forms[] = {path, real};
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
    if (forms[i] && !text_matches("^(/|/usr|/usr/local|/tmp)?$", forms[i]) &&
        !json_object_set_new(redaction->places, forms[i], json_text(name)))
      list_add_once(redaction->paths, forms[i]);
  list_sort(redaction->paths, longest_first);
}

void redaction_add_setting(Redaction *redaction, const char *setting) {
  g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
  if (!g_utf8_validate(setting, -1, NULL) || g_strv_length(parts) < 2)
    return;
  if (secrets_is_secret(parts[0], parts[1]))
    list_add_once(redaction->secrets, parts[1]);
}

// Takes `hosts`.
static Redaction *redaction_with_hosts(const Home *home, GPtrArray *hosts) {
  Redaction *redaction =
      STRUCT_NEW(Redaction, json_object(), list_new(), hosts, list_new(), TABLE_OF(g_free));
  redaction_add_place(redaction, g_get_home_dir(), "$HOME");
  redaction_add_place(redaction, home->data, "$STATE");
  redaction_add_place(redaction, home->store, "$STATE/store");
  redaction_add_place(redaction, home->cache, "$CACHE");
  g_auto(GStrv) environment = g_get_environ();
  for (char **setting = environment; *setting; setting++)
    redaction_add_setting(redaction, *setting);
  return redaction;
}

Redaction *redaction_new(Db *db, const Home *home) {
  GPtrArray *hosts = trials_machines(db);
  list_add_once(hosts, g_get_host_name());
  for (guint i = hosts->len; i-- > 0;)
    g_ptr_array_add(hosts, g_strndup(hosts->pdata[i], strcspn(hosts->pdata[i], ".")));
  list_sort(hosts, longest_first);
  return redaction_with_hosts(home, hosts);
}

Redaction *redaction_new_for_home(Db *db, const Home *home) {
  Redaction *redaction = redaction_with_hosts(home, list_new());
  g_autoptr(GPtrArray) texts = rows_own_texts(db);
  FOR_EACH (char, text, texts)
    secrets_find(redaction->secrets, text);
  return redaction;
}

void redaction_free(Redaction *redaction) {
  if (!redaction)
    return;
  json_decref(redaction->places);
  g_hash_table_unref(redaction->done);
  UNREF_LISTS(redaction->paths, redaction->hosts, redaction->secrets);
  g_free(redaction);
}

static void replace_matches(char **text, const char *pattern, const char *replacement) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
  char *after = regex ? g_regex_replace_literal(regex, *text, -1, 0, replacement, 0, NULL) : NULL;
  if (!after)
    return;
  g_free(*text);
  *text = after;
}

// Only where `word` is whole: /home/a is not the start of /home/ab.
static void replace_word(char **text, const char *word, const char *replacement) {
  if (!strstr(*text, word))
    return;
  g_autofree char *escaped = g_regex_escape_string(word, -1);
  g_autofree char *pattern = g_strdup_printf(
      "%s%s(?![\\w-])", *word == '/' ? "(?:(?<=-[IL])|(?<![\\w.]))" : "(?<![\\w-])", escaped);
  if (*word)
    replace_matches(text, pattern, replacement);
}

// Escape sequences are removed whole, so that they neither leave letters behind nor split a secret.
static char *without_escapes(const char *text, gboolean is_code) {
  char *clean = g_utf8_make_valid(text, -1);
  text_edit(&clean,
            "(?:\\e\\[|\\x{9b})[0-?]*[ -/]*[@-~]|\\e[\\]PX^_][^\\a\\e\\n]*(?:\\a|\\e\\\\)?|"
            "\\e[ -/]*[0-~]|[\\x01-\\x08\\x0b-\\x1f\\x7f-\\x{9f}]",
            "");
  // A failure's reason is stored with a space in place of each escape character.
  if (!is_code)
    text_edit(&clean, "(?:^| )\\[(?:\\d[\\d;]*m(?: \\[K)?|m \\[K)", "");
  return clean;
}

// A long message is cut short, perhaps in the middle of a secret.
static void hide_cut_secret(char **text, const char *secret) {
  for (size_t length = strlen(secret) - 1; length >= SHORTEST_PIECE; length--) {
    g_autofree char *piece = g_strndup(secret, length);
    if (!g_utf8_validate(piece, -1, NULL) || !strstr(*text, piece))
      continue;
    g_autofree char *escaped = g_regex_escape_string(piece, -1);
    g_autofree char *pattern = g_strconcat(escaped, "(?=\\)?\\z|\\n\\[\\d+ bytes)", NULL);
    replace_matches(text, pattern, REDACTED);
  }
}

static void hide_secret(char **text, const char *secret) {
  if (!memmem(*text, strlen(*text), secret, MIN(strlen(secret), SHORTEST_PIECE)))
    return;
  g_autofree char *escaped = g_regex_escape_string(secret, -1);
  // A short secret of letters alone, or of digits alone, may be a piece of something ordinary.
  const gboolean is_plain =
      strlen(secret) < SHORTEST_INSIDE_A_WORD && text_matches("\\A(?:[A-Za-z_]+|\\d+)\\z", secret);
  g_autofree char *pattern = is_plain ? g_strdup_printf("\\b%s\\b", escaped) : g_strdup(escaped);
  replace_matches(text, pattern, REDACTED);
  hide_cut_secret(text, secret);
}

static char *without_secrets(Redaction *redaction, const char *text, gboolean is_code) {
  char *plain = without_escapes(text, is_code);
  secrets_find(redaction->secrets, plain);
  list_sort(redaction->secrets, longest_first);
  FOR_EACH (char, secret, redaction->secrets)
    if (strcmp(secret, REDACTED) != 0)
      hide_secret(&plain, secret);
  return plain;
}

char *redaction_apply(Redaction *redaction, const char *text, gboolean is_code) {
  g_autofree char *plain = without_secrets(redaction, text, is_code);
  char *clean = text_without_credentials(plain);
  FOR_EACH (char, path, redaction->paths)
    replace_word(&clean, path, json_get_text(redaction->places, path));
  text_edit(&clean, "(?:(?<=-[IL])|(?<![\\w.$]))/(?:home|Users)/[^/\\s'\"]+", "$HOME");
  FOR_EACH (char, host, redaction->hosts)
    if (!is_code || text_matches("[-.\\d]", host))
      replace_word(&clean, host, "HOST");
  return clean;
}

// These identify a row or a cell, or lead to one, so they must stay as they are.
static gboolean is_name(const char *key) {
  static const char *const names[] = {
      "probe",  "variant", "content", "uid",  "machine",  "machines", "version", "versions",
      "builds", "axis",    "axes",    "list", "toolkits", "inputs",   "outcome", "stage",
      "kind",   "status",  "mark",    "at",   "gpu",      "arch",     NULL};
  return g_strv_contains(names, key);
}

static void apply_to_string(Redaction *redaction, json_t *json) {
  const char *text = json_string_value(json);
  if (g_hash_table_size(redaction->done) > MOST_REMEMBERED)
    g_hash_table_remove_all(redaction->done);
  if (!g_hash_table_contains(redaction->done, text)) {
    const guint known = redaction->secrets->len;
    char *clean = redaction_apply(redaction, text, TRUE);
    if (redaction->secrets->len != known)
      g_hash_table_remove_all(redaction->done);
    g_hash_table_insert(redaction->done, g_strdup(text), clean);
  }
  json_string_set(json, g_hash_table_lookup(redaction->done, text));
}

// A link to a bug tracker may need its query, so only a login and known secrets are taken out.
static void apply_to_link(Redaction *redaction, json_t *json) {
  g_autofree char *link = without_secrets(redaction, json_string_value(json), TRUE);
  text_edit(&link, "//\\K\\S*@", "");
  json_string_set(json, link);
}

static void apply_below(Redaction *redaction, json_t *json, gboolean of_names) {
  if (json_is_string(json) && !of_names)
    apply_to_string(redaction, json);
  for (size_t i = 0; i < json_array_size(json); i++)
    apply_below(redaction, json_array_get(json, i), of_names);
  FOR_MEMBER (key, value, json) {
    if (json_is_string(value) && (!strcmp(key, "link") || !strcmp(key, "ticket")))
      apply_to_link(redaction, value);
    else if (!json_is_object(value) || !is_name(key))
      apply_below(redaction, value, is_name(key));
  }
}

// A secret may appear alone before the place that shows it to be one.
void redaction_apply_to_json(Redaction *redaction, json_t *json) {
  const guint known = redaction->secrets->len;
  apply_below(redaction, json, FALSE);
  if (redaction->secrets->len != known)
    apply_below(redaction, json, FALSE);
}
