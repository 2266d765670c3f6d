#include "catalog/selection.h"

#include "base/error.h"
#include "base/list.h"
#include "catalog/releases.h"
#include "model/version.h"

#include <string.h>

enum { MOST_LISTED = 40 };

static char *bound_of(const char *list, const GPtrArray *versions, const char *typed) {
  g_autofree char *clean = list_has(versions, typed) ? g_strdup(typed) : version_clean(typed);
  return g_strdup(releases_compiler(list, clean));
}

// Marks the versions that one request asks for, and says whether there were any.
static gboolean mark(const char *list, const GPtrArray *versions, const char *request,
                     gboolean *marks) {
  const gboolean all = !g_ascii_strcasecmp(request, "all");
  const gboolean open = all || !g_ascii_strcasecmp(request, "latest");
  g_auto(GStrv) ends = g_strsplit(request, "..", 2);
  g_autofree char *low = bound_of(list, versions, open ? "" : ends[0]);
  g_autofree char *high = bound_of(list, versions, open ? "" : ends[ends[1] ? 1 : 0]);
  const gboolean range = all || ends[1], exact = !range && list_has(versions, low);
  if (releases_cover(list) &&
      ((*low && !g_ascii_isdigit(*low)) || (*high && !g_ascii_isdigit(*high))))
    return FALSE;
  gboolean found = FALSE;
  for (guint i = versions->len; i-- > 0 && (range || !found);) {
    const char *version = versions->pdata[i];
    if (exact ? !strcmp(version, low)
              : (!*low || version_compare_bound(version, low) >= 0) &&
                    (!*high || version_compare_bound(version, high) <= 0))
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
  g_autoptr(GPtrArray) requests = list_split(typed, ", \t");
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
