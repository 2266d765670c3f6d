#include "catalog/version_selection.h"

#include "catalog/name_dates.h"
#include "catalog/releases.h"
#include "model/version.h"

enum { MOST_LISTED = 40 };

// The newest version that is dated that day or before, or NULL.
static const char *version_on(const GPtrArray *versions, const char *day) {
  const char *found = NULL;
  FOR_EACH (char, version, versions)
    if (days_in(version) && days_in(version) <= days_in(day))
      found = version;
  return found;
}

static char *bound_of(const char *list, const GPtrArray *versions, const char *typed) {
  if (list_has(versions, typed))
    return g_strdup(typed);
  g_autofree char *clean = version_clean(typed);
  const char *dated =
      text_matches("^\\d{4}-\\d\\d-\\d\\d$", clean) ? version_on(versions, clean) : NULL;
  return g_strdup(dated ? dated : releases_compiler(list, clean));
}

// Where a version stands against a bound: by position if the bound is listed, as a commit must be.
static int against(const GPtrArray *versions, guint index, const char *bound, guint position) {
  return position < versions->len ? (index > position) - (index < position)
                                  : version_compare_bound(versions->pdata[index], bound);
}

static guint position_of(const GPtrArray *versions, const char *version) {
  guint position = 0;
  return g_ptr_array_find_with_equal_func((GPtrArray *)versions, version, g_str_equal, &position)
             ? position
             : versions->len;
}

// Taken for a compiler's version, the label of a release that is newer than this program would put
// the end of a range before every compiler of its minor version.
static gboolean is_toolkit_bound(const GPtrArray *versions, const char *bound) {
  if (!releases_is_new_label(bound))
    return !*bound || g_ascii_isdigit(*bound);
  g_autofree char *minor = releases_minor(bound);
  FOR_EACH (char, version, versions)
    if (version_within(version, minor))
      return list_has(versions, bound);
  return TRUE;
}

// Marks the versions that one request asks for, and says whether there were any.
static gboolean mark(const char *list, const GPtrArray *versions, const char *request,
                     gboolean *marks) {
  const gboolean all = !g_ascii_strcasecmp(request, "all");
  const gboolean open = all || !g_ascii_strcasecmp(request, "latest");
  g_auto(GStrv) ends = g_strsplit(request, "..", 2);
  g_autofree char *low = bound_of(list, versions, open ? "" : ends[0]);
  g_autofree char *high = bound_of(list, versions, open ? "" : ends[ends[1] ? 1 : 0]);
  const gboolean range = all || ends[1];
  const guint from = position_of(versions, low), to = position_of(versions, high);
  if (releases_cover(list) &&
      !(is_toolkit_bound(versions, low) && is_toolkit_bound(versions, high)))
    return FALSE;
  gboolean found = FALSE;
  for (guint i = versions->len; i-- > 0 && (range || !found);) {
    if ((!*low || against(versions, i, low, from) >= 0) &&
        (!*high || against(versions, i, high, to) <= 0))
      found = marks[i] = TRUE;
  }
  return found;
}

static void explain(const char *list, const GPtrArray *versions, const char *request,
                    const char *where, GError **error) {
  g_autofree char *all =
      versions->len <= MOST_LISTED
          ? list_join(versions, " ")
          : g_strdup_printf("%u from %s to %s", versions->len, (char *)versions->pdata[0],
                            (char *)versions->pdata[versions->len - 1]);
  error_set(error, "no %s version %s matches '%s'; there are: %s", list, where, request,
            versions->len ? all : "none");
}

GPtrArray *selection_resolve(const char *list, const GPtrArray *versions, const char *typed,
                             const char *where, GError **error) {
  g_autofree gboolean *marks = g_new0(gboolean, versions->len + 1);
  g_autofree char *joined = g_strdup(typed);
  text_edit(&joined, "(?i)\\b(cuda|nvcc|nvrtc)\\s+(?=v?\\d)", "\\1-");
  g_autoptr(GPtrArray) requests = list_split(joined, ", \t");
  if (!requests->len) {
    explain(list, versions, typed, where, error);
    return NULL;
  }
  FOR_EACH (char, request, requests) {
    if (!mark(list, versions, request, marks)) {
      explain(list, versions, request, where, error);
      return NULL;
    }
  }
  GPtrArray *chosen = list_new();
  for (guint i = 0; i < versions->len; i++)
    if (marks[i])
      list_add(chosen, versions->pdata[i]);
  return chosen;
}

char *selection_rewrite(const char *typed, SelectionWord resolve, gpointer data, GError **error) {
  g_autofree char *valid = g_utf8_make_valid(typed, -1);
  g_auto(GStrv) words = g_regex_split(text_regex("(\\.\\.|[, ])"), valid, 0);
  for (char **word = words; *word; word++) {
    if (text_matches("^(|\\.\\.|[, ]|all|latest)$", *word))
      continue;
    g_autoptr(GError) cause = NULL;
    char *version = resolve(*word, data, &cause);
    if (cause) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return NULL;
    }
    if (version) {
      g_free(*word);
      *word = version;
    }
  }
  return g_strjoinv("", words);
}
