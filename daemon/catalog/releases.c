#include "catalog/releases.h"

#include "model/cell.h"
#include "model/version.h"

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

#define LIBRARY_COLUMNS                                                                            \
  "cublas cufft curand cusolver cusparse nvjitlink npp nvjpeg nvtx profiler-api"

static const char *libraries_of(const Release *release) {
  static const char *const rows[][2] = {
#define LIBRARIES(label, versions) {label, versions},
#include "catalog/library_releases.def"
#undef LIBRARIES
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
    if (!strcmp(rows[i][0], release->label))
      return rows[i][1];
  return NULL;
}

GPtrArray *releases_library_versions(const char *library, const char *compiler) {
  GPtrArray *versions = list_new();
  g_autoptr(GPtrArray) columns = list_split(LIBRARY_COLUMNS, " ");
  guint column = G_MAXUINT;
  g_ptr_array_find_with_equal_func(columns, library, g_str_equal, &column);
  for (const Release *release = releases; release < releases + G_N_ELEMENTS(releases); release++) {
    if (compiler && strcmp(release->nvcc, compiler) != 0 && strcmp(release->nvrtc, compiler) != 0)
      continue;
    g_autoptr(GPtrArray) row = list_split(libraries_of(release), " ");
    if (!strcmp(library, LIST_LIBNVRTC))
      list_add_once(versions, release->nvrtc);
    else if (column < row->len && strcmp(row->pdata[column], "-") != 0)
      list_add_once(versions, row->pdata[column]);
  }
  list_sort(versions, version_compare);
  return versions;
}
