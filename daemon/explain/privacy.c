#include "explain/privacy.h"

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "db/trials.h"

#include <string.h>

#define SECRET_NAME "\\w*(?:token|secret|passw(?:or)?d|credential|api_?key|access_?key)\\w*"

enum { SHORTEST_SECRET = 6 };

struct Privacy {
  json_t *places;   // directory -> what stands for it
  GPtrArray *paths; // those directories, longest first
  GPtrArray *hosts, *secrets;
};

static int longest_first(const char *a, const char *b) { return (int)strlen(b) - (int)strlen(a); }

static void add_place(Privacy *privacy, const char *path, const char *name) {
  g_autofree char *real = files_resolve(path);
  const char *const forms[] = {path, real};
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
    if (forms[i] && !text_matches("^(/|/usr|/usr/local|/tmp)?$", forms[i]) &&
        !json_object_set_new(privacy->places, forms[i], json_text(name)))
      list_add_once(privacy->paths, forms[i]);
}

Privacy *privacy_new(Db *db, Catalog *catalog, const Question *question) {
  Privacy *privacy = g_new0(Privacy, 1);
  *privacy = (Privacy){json_object(), list_new(), trials_machines(db), list_new()};
  const Home *home = catalog_home(catalog);
  add_place(privacy, g_get_home_dir(), "$HOME");
  add_place(privacy, home->data, "$STATE");
  add_place(privacy, home->cache, "$CACHE");
  add_place(privacy, question->probe->dir, ".");
  FOR_EACH (Install, toolkit, catalog_installed(catalog, probe_toolkits(question->probe)))
    add_place(privacy, toolkit->prefix, "$CUDA_HOME");
  list_sort(privacy->paths, longest_first);
  list_add_once(privacy->hosts, g_get_host_name());
  for (guint i = privacy->hosts->len; i-- > 0;)
    g_ptr_array_add(privacy->hosts,
                    g_strndup(privacy->hosts->pdata[i], strcspn(privacy->hosts->pdata[i], ".")));
  list_sort(privacy->hosts, longest_first);
  g_auto(GStrv) names = g_listenv();
  for (char **name = names; *name; name++)
    if (g_str_is_ascii(*name) && text_matches("(?i)^" SECRET_NAME "$", *name) &&
        strlen(g_getenv(*name)) >= SHORTEST_SECRET)
      list_add(privacy->secrets, g_getenv(*name));
  return privacy;
}

void privacy_free(Privacy *privacy) {
  if (!privacy)
    return;
  json_decref(privacy->places);
  g_ptr_array_unref(privacy->paths);
  g_ptr_array_unref(privacy->hosts);
  g_ptr_array_unref(privacy->secrets);
  g_free(privacy);
}

// Only where `word` is whole: /home/a is not the start of /home/ab.
static void replace_word(char **text, const char *word, const char *replacement) {
  g_autofree char *escaped = g_regex_escape_string(word, -1);
  g_autofree char *pattern = g_strdup_printf(
      "%s%s(?![\\w-])", *word == '/' ? "(?:(?<=-[IL])|(?<![\\w.]))" : "(?<![\\w-])", escaped);
  g_autoptr(GRegex) regex = *word ? g_regex_new(pattern, 0, 0, NULL) : NULL;
  g_autofree char *before = *text;
  *text = regex ? g_regex_replace_literal(regex, before, -1, 0, replacement, 0, NULL)
                : g_strdup(before);
}

char *privacy_apply(const Privacy *privacy, const char *text, gboolean is_code) {
  char *clean = text_without_credentials(text);
  FOR_EACH (char, secret, privacy->secrets) {
    g_autofree char *before = clean;
    clean = text_replace(before, secret, "HIDDEN");
  }
  text_edit(&clean,
            is_code ? "(?i)(-D ?" SECRET_NAME "=)[^\\s']+" : "(?i)(" SECRET_NAME "=)[^\\s']+",
            "\\1HIDDEN");
  FOR_EACH (char, path, privacy->paths)
    replace_word(&clean, path, json_get_text(privacy->places, path));
  text_edit(&clean, "(?:(?<=-[IL])|(?<![\\w.$]))/(?:home|Users)/[^/\\s'\"]+", "$HOME");
  FOR_EACH (char, host, privacy->hosts)
    if (!is_code || text_matches("[-.\\d]", host))
      replace_word(&clean, host, "HOST");
  return clean;
}
