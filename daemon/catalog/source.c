#include "catalog/source.h"

#define SOURCE(name) extern const Source source_##name;
#include "catalog/sources.def"
#undef SOURCE

static const Source *const sources[] = {
#define SOURCE(name) &source_##name,
#include "catalog/sources.def"
#undef SOURCE
};

const Source *source_find(const char *name, Serves serves, GError **error) {
  const char *names[G_N_ELEMENTS(sources) + 1] = {0};
  for (size_t i = 0, count = 0; i < G_N_ELEMENTS(sources); i++) {
    if (!(sources[i]->serves & serves))
      continue;
    if (!g_ascii_strcasecmp(name, sources[i]->name))
      return sources[i];
    names[count++] = sources[i]->name;
  }
  g_autofree char *suggestion = text_suggest(name, names);
  return error_null(error, "unknown source '%s'; %s", name, suggestion);
}

char *source_choices(Serves serves, const char *prefix) {
  GString *names = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
    if (sources[i]->serves & serves)
      g_string_append_printf(names, "%s%s%s", names->len ? ", " : "", prefix, sources[i]->name);
  char *choices = g_string_free(names, FALSE);
  text_edit(&choices, ", ([^,]*)$", " or \\1");
  return choices;
}
