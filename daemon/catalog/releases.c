#include "catalog/releases.h"

static const Release releases[] = {
#define RELEASE(...) {__VA_ARGS__},
#include "catalog/releases.def"
#undef RELEASE
};

static const char *compiler_of(const Release *release, const char *list) {
  return !strcmp(list, LIST_NVCC) ? release->nvcc : release->nvrtc;
}

static const char *other_list(const char *list) {
  return !strcmp(list, LIST_NVCC) ? LIST_NVRTC : LIST_NVCC;
}

gboolean releases_cover(const char *list) {
  return !strcmp(list, LIST_NVCC) || !strcmp(list, LIST_NVRTC);
}

GPtrArray *releases_versions(const char *list) {
  GPtrArray *versions = list_new();
  for (size_t i = 0; releases_cover(list) && i < G_N_ELEMENTS(releases); i++)
    list_add_once(versions, compiler_of(&releases[i], list));
  return versions;
}

const char *releases_compiler(const char *list, const char *typed) {
  for (size_t i = 0; releases_cover(list) && i < G_N_ELEMENTS(releases); i++)
    if (!strcmp(releases[i].label, typed))
      return compiler_of(&releases[i], list);
  const char *counterpart = releases_cover(list) && !releases_counterpart(list, typed)
                                ? releases_counterpart(other_list(list), typed)
                                : NULL;
  return counterpart ? counterpart : typed;
}

char *releases_minor(const char *version) {
  char *minor = text_capture("^\\d+\\.\\d+", version, 0);
  return minor ? minor : g_strdup(version);
}

const Release *releases_find(const char *list, const char *version) {
  for (size_t i = 0; i < G_N_ELEMENTS(releases); i++)
    if (!strcmp(compiler_of(&releases[i], list), version))
      return &releases[i];
  return NULL;
}

const char *releases_counterpart(const char *list, const char *version) {
  const Release *release = releases_find(list, version);
  return release ? compiler_of(release, other_list(list)) : NULL;
}

// Every compiler's version ends in two digits or more, and no label does.
gboolean releases_is_new_label(const char *typed) {
  return text_matches("\\A\\d+\\.\\d+\\.\\d\\z", typed) &&
         !strcmp(releases_compiler(LIST_NVCC, typed), typed);
}
