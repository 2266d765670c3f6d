// `source = url`: archives behind a dated template, or linked from a listing page.
#include "base/download.h"
#include "base/parallel.h"
#include "base/unpack.h"
#include "catalog/axis.h"
#include "catalog/name_dates.h"

enum { AT_ONCE = 8 };

typedef struct {
  char *version, *url;
  gboolean exists;
} RemoteBuild;

static void build_free(RemoteBuild *build) { FREE_ALL(build->version, build->url, build); }

// Takes `version` and `url`.
static void add_build(GPtrArray *builds, char *version, char *url, gboolean exists) {
  RemoteBuild *build = g_new0(RemoteBuild, 1);
  build->version = version;
  build->url = url;
  build->exists = exists;
  g_ptr_array_add(builds, build);
}

static gboolean is_template(const char *url) { return text_matches("\\{(iso-)?date\\}", url); }

static char *url_on(const char *template, guint day) {
  g_autofree char *plain = days_text(day, "");
  g_autofree char *iso = days_text(day, "-");
  GString *url = g_string_new(template);
  g_string_replace(url, "{date}", plain, 0);
  g_string_replace(url, "{iso-date}", iso, 0);
  return g_string_free(url, FALSE);
}

// A server in trouble must not pass for a day without a build.
static gboolean check_exists(gpointer item, G_GNUC_UNUSED gpointer data, GError **error) {
  RemoteBuild *build = item;
  build->exists = download_exists(build->url, error);
  return !*error;
}

static gboolean read_template(const Axis *axis, const char *template, GPtrArray *builds,
                              GError **error) {
  const char *since = axis_setting(axis, "since", error);
  if (!since)
    return FALSE;
  const guint first =
      text_matches("\\A(\\d{8}|\\d{4}-\\d\\d-\\d\\d)\\z", since) ? days_in(since) : 0;
  const guint today = days_today();
  if (!first || first > today)
    return error_set(error, "the axis '%s' needs a past date, YYYY-MM-DD, as its 'since' in %s",
                     axis->name, config_path(axis->home->config));
  const char *separator = strstr(template, "{date}") ? "" : "-";
  for (guint day = first; day <= today; day++)
    add_build(builds, days_text(day, separator), url_on(template, day), FALSE);
  return parallel_try(builds, AT_ONCE, check_exists, NULL, error);
}

// The version that a link is the archive of, or NULL. It becomes a directory's name.
static char *version_at(const char *link, const char *pattern) {
  g_autofree char *last = text_capture("([^/?#]+)(?:[?#]|\\z)", link, 1);
  g_autofree char *name = last ? g_uri_unescape_string(last, "/") : NULL;
  g_autofree char *stem = unpack_stem(name);
  if (!stem || (pattern && !g_pattern_match_simple(pattern, name)))
    return NULL;
  return text_capture("\\A\\w[\\w.+!-]*\\z", stem, 0);
}

static gboolean read_listing(const Axis *axis, const char *url, GPtrArray *builds, GError **error) {
  g_autofree char *base = NULL;
  g_autofree char *page = download_page(url, &base, error);
  if (!page)
    return FALSE;
  g_autoptr(GPtrArray) links = text_capture_all("(?i)\\bhref\\s*=\\s*[\"']?([^\"'\\s>]+)", page);
  FOR_EACH (char, written, links) {
    g_autoptr(GString) link = g_string_new(written);
    g_string_replace(link, "&amp;", "&", 0);
    g_autofree char *version = version_at(link->str, axis_setting(axis, "package", NULL));
    g_autofree char *address = g_uri_resolve_relative(
        base, link->str, G_URI_FLAGS_ENCODED | G_URI_FLAGS_HAS_PASSWORD, NULL);
    // As with a redirect, a secure page may not lead to plain HTTP.
    if (version && address &&
        text_matches(text_matches("(?i)\\Ahttps:", base) ? "\\Ahttps:" : "\\Ahttps?:", address))
      add_build(builds, g_steal_pointer(&version), g_steal_pointer(&address), TRUE);
  }
  return TRUE;
}

static GPtrArray *list(const Axis *axis, G_GNUC_UNUSED GPtrArray *all, GError **error) {
  const char *url = axis_setting(axis, "url", error);
  g_autoptr(GPtrArray) builds = LIST_OF(build_free);
  if (!url || !(is_template(url) ? read_template : read_listing)(axis, url, builds, error))
    return NULL;
  g_autoptr(GPtrArray) available = list_new();
  FOR_EACH (RemoteBuild, build, builds)
    if (build->exists)
      list_add_once(available, build->version);
  axis_sort_builds(axis, available);
  g_autofree char *shown = download_public_url(url);
  if (!available->len)
    return error_null(error, "no archive is to be had from %s; check the axis '%s' in %s", shown,
                      axis->name, config_path(axis->home->config));
  return g_steal_pointer(&available);
}

static char *url_of(const Axis *axis, const char *version, GError **error) {
  const char *url = axis_setting(axis, "url", error);
  g_autoptr(GPtrArray) builds = LIST_OF(build_free);
  if (!url || (!is_template(url) && !read_listing(axis, url, builds, error)))
    return NULL;
  if (is_template(url) && days_in(version))
    return url_on(url, days_in(version));
  FOR_EACH (RemoteBuild, build, builds)
    if (!strcmp(build->version, version))
      return g_strdup(build->url);
  return error_null(error, "%s has no version %s", axis->name, version);
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  g_autofree char *url = url_of(axis, version, error);
  g_autofree char *path = g_strconcat(dir, ".download", NULL);
  g_autoptr(GBytes) archive = url ? download_unchecked(url, path, error) : NULL;
  if (!archive)
    return FALSE;
  if (!unpack_all(archive, dir, error)) {
    g_prefix_error(error, "cannot unpack the archive of %s: ", version);
    return FALSE;
  }
  g_autofree char *origin = axis_origin(axis);
  return files_write_note(dir, INSTALL_ORIGIN_NOTE, origin, error);
}

static gboolean adopt(const Axis *axis, Install *version) {
  g_autofree char *origin = axis_origin(axis);
  return install_is_from(version, origin);
}

const Source source_url = {.name = "url",
                           .serves = SERVES_NAMED,
                           .is_ordered_by_name = TRUE,
                           .list = list,
                           .install = install,
                           .adopt = adopt};
