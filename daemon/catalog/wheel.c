#include "catalog/wheel.h"

#include <glib/gstdio.h>

static char *normalise(const char *name, const char *separator) {
  g_autofree char *lower = g_ascii_strdown(name, -1);
  return g_regex_replace_literal(text_regex("[-_.]+"), lower, -1, 0, separator, 0, NULL);
}

char *wheel_version(const char *package, const char *file) {
  static const char named[] =
      "\\A(.+?)-(\\d[\\w.!+]*?)(-.+\\.whl|\\.tar\\.gz|\\.zip|\\.dist-info)\\z";
  g_autofree char *name = text_capture(named, file, 1);
  g_autofree char *found = name ? normalise(name, "_") : NULL;
  g_autofree char *wanted = normalise(package, "_");
  return g_strcmp0(found, wanted) ? NULL : text_capture(named, file, 2);
}

// An empty directory would still import, as a namespace package.
static void remove_with_empty_parents(const char *dir, const char *name) {
  g_autofree char *path = g_canonicalize_filename(name, dir);
  g_autofree char *root = g_canonicalize_filename(dir, NULL);
  while (files_is_under(path, root) && strcmp(path, root) != 0 && g_remove(path) == 0)
    *strrchr(path, '/') = '\0';
}

void wheel_remove(const char *package, const char *dir) {
  g_autoptr(GPtrArray) names = files_list(dir);
  FOR_EACH (char, name, names) {
    g_autofree char *version = wheel_version(package, name);
    g_autofree char *path = g_build_filename(dir, name, "RECORD", NULL);
    g_autofree char *record = version ? files_read_text(path, NULL) : NULL;
    // Scripts and data are recorded as if the modules were two directories further down.
    g_autoptr(GPtrArray) files =
        text_capture_all("^\"?(?:\\.\\./)*(.+?)\"?,[^,\\n]*,\\d*$", record ? record : "");
    FOR_EACH (char, file, files)
      remove_with_empty_parents(dir, file);
  }
}

char *wheel_module(const char *package, const char *dir) {
  g_autofree char *plain = normalise(package, "_");
  g_autofree char *nested = normalise(package, "/");
  g_autofree char *inner = g_build_filename(dir, nested, "__init__.py", NULL);
  if (files_is_file(inner) && text_matches("\\A[a-z]\\w*(/[a-z]\\w*)*\\z", nested))
    return normalise(package, "."); // as cuda-bindings is cuda.bindings
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, dir, "{*/__init__.py,*.py,*.so}");
  g_autofree char *best = NULL;
  int best_likeness = -1;
  FOR_EACH (char, path, paths) {
    g_autofree char *module =
        text_capture("\\A/*(?!tests?\\b)([A-Za-z][A-Za-z0-9_]*)[./]", path + strlen(dir), 1);
    if (!module)
      continue;
    g_autofree char *lower = g_ascii_strdown(module, -1);
    const int likeness = strstr(plain, lower) ? (int)strlen(lower) : 0;
    if (likeness > best_likeness) {
      g_free(best);
      best = g_steal_pointer(&module);
      best_likeness = likeness;
    }
  }
  return g_steal_pointer(&best);
}
