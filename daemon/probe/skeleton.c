#include "probe/skeleton.h"

#include "base/assets.h"
#include "probe/corpus.h"

static const char *const forms[] = {"kernel", "program", "compile", "ptx", "python", "shell", NULL};
static const char *const extensions[] = {".cu", ".cu", ".cu", ".ptx", ".py", ".sh", NULL};

char *skeleton_place(const char *dir, const char *name, const char *extension, const char *text,
                     GError **error) {
  g_autofree char *stem = text_index(strrchr(name, '.'), extensions) < 0
                              ? g_strdup(name)
                              : g_strndup(name, (gsize)(strrchr(name, '.') - name));
  g_autofree char *existing = corpus_find(dir, stem);
  g_autofree char *path =
      g_strconcat(dir, g_str_has_suffix(dir, "/") ? "" : "/", stem, extension, NULL);
  if (!g_utf8_validate(stem, -1, NULL) || !text_matches("\\A\\w[\\w.+-]*\\z", stem))
    error_set(
        error,
        "'%s' cannot name a probe; use letters, digits and dashes, and --probes DIR for its place",
        name);
  else if (existing)
    error_set(error, "%s already exists; choose another name", existing);
  else if (files_write(path, text, strlen(text), FILES_PLAIN, error))
    return g_steal_pointer(&path);
  return NULL;
}

char *skeleton_write(const char *dir, const char *name, const char *form, GError **error) {
  const int implied = text_index(strrchr(name, '.'), extensions);
  const int index = form ? text_index(form, forms) : MAX(implied, 0);
  if (index < 0) {
    g_autofree char *suggestion = text_suggest(form, forms);
    error_set(error, "unknown form '%s'; %s", form, suggestion);
    return NULL;
  }
  g_autofree char *asset = g_strconcat("daemon/probe/data/", forms[index], extensions[index], NULL);
  return skeleton_place(dir, name, extensions[index], asset_text(asset), error);
}
