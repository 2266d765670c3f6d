// `source = pip`: a package's wheels, each in its own directory, with shared dependencies.
#include "catalog/package.h"
#include "catalog/wheel.h"
#include "model/version.h"

enum { STABLE, NIGHTLY };
static const char *const channels[] = {"stable", "nightly", NULL};

static int channel_of(const Axis *axis, GError **error) {
  const char *written = axis_setting(axis, "channel", NULL);
  const int channel = written ? text_index(written, channels) : STABLE;
  if (channel < 0)
    error_set(error, "the axis '%s' has an unknown channel; write stable or nightly in %s",
              axis->name, config_path(axis->home->config));
  return channel;
}

static int channel_with(const char *version) {
  return text_matches("\\A[^+]*(\\d(a|b|rc)|dev)\\d", version) ? NIGHTLY : STABLE;
}

static int compare_with_epoch(const char *a, const char *b) {
  g_autofree char *x = g_strconcat(strchr(a, '!') ? "" : "0!", a, NULL);
  g_autofree char *y = g_strconcat(strchr(b, '!') ? "" : "0!", b, NULL);
  return version_compare(x, y);
}

// pip names a build that is yanked, or is not for this machine, only in its log.
static void add_passed_over(GPtrArray *all, const char *package, int channel, const char *log) {
  g_autoptr(GPtrArray) files = text_capture_all(
      "^\\h*(?:Skipping link|Link requires a different Python).*?: \\w+://[^\\s?#]*/([^\\s/?#]+)"
      "\\S*(?: \\(.*)?$",
      log);
  FOR_EACH (char, file, files) {
    g_autofree char *name = g_uri_unescape_string(file, "/");
    g_autofree char *version =
        name && g_utf8_validate(name, -1, NULL) ? wheel_version(package, name) : NULL;
    if (!version || channel_with(version) != channel || list_has(all, version))
      continue;
    guint at = all->len;
    while (at && compare_with_epoch(all->pdata[at - 1], version) > 0)
      at--;
    g_ptr_array_insert(all, (gint)at, g_steal_pointer(&version));
  }
}

static GPtrArray *list(const Axis *axis, GPtrArray *all, GError **error) {
  const int channel = channel_of(axis, error);
  g_autoptr(SourceClient) client = channel < 0 ? NULL : package_open(axis, error);
  if (!client)
    return NULL;
  g_autoptr(GPtrArray) args =
      source_pip_arguments(client, "index versions -vv --pre --only-binary=:all:");
  list_add(args, package_name(axis));
  g_autofree char *output = source_client_run(client, args, error);
  g_autoptr(GPtrArray) listed =
      output ? source_pip_listed(package_name(axis), output, error) : NULL;
  if (!listed)
    return NULL;
  g_autoptr(GPtrArray) available = list_new();
  for (guint i = listed->len; i-- > 0;)
    if (channel_with(listed->pdata[i]) == channel)
      list_add(available, listed->pdata[i]);
  list_extend(all, available);
  add_passed_over(all, package_name(axis), channel, output);
  if (!available->len)
    return error_null(error, "the index has no %s builds of %s; set 'index' or 'channel' in %s",
                      channels[channel], package_name(axis), config_path(axis->home->config));
  return g_steal_pointer(&available);
}

// What the newest version that agrees with the `with` packages needs, less that version itself.
static GPtrArray *resolve(const Axis *axis, SourceClient *client, const char *dir, GError **error) {
  g_autoptr(GPtrArray) with = package_with(axis);
  g_autoptr(GPtrArray) args = source_pip_arguments(client, SOURCE_PIP_INSTALL);
  list_addf(args, "--target=%s", dir);
  // Unlike --pre, such a bound lets in the pre-releases of only this package.
  list_addf(args, "%s%s", package_name(axis), channel_of(axis, NULL) == NIGHTLY ? ">=0.dev0" : "");
  list_extend(args, with);
  g_autofree char *output = source_client_run(client, args, error);
  if (!output || !source_client_scrub(dir, error))
    return NULL;
  wheel_remove(package_name(axis), dir);
  g_autoptr(GPtrArray) names = files_list(dir);
  GPtrArray *resolved = list_new();
  FOR_EACH (char, name, names)
    if (g_str_has_suffix(name, ".dist-info"))
      list_add(resolved, name);
  return resolved;
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  g_autoptr(SourceClient) client = package_open(axis, error);
  g_autoptr(GPtrArray) companions =
      client ? package_companions(axis, client, resolve, error) : NULL;
  if (!companions)
    return FALSE;
  g_autoptr(GPtrArray) args = source_pip_arguments(client, SOURCE_PIP_INSTALL " --no-deps");
  list_addf(args, "--target=%s", dir);
  list_addf(args, "%s===%s", package_name(axis), version); // == would also take 1.0+local for 1.0
  return package_install(axis, client, args, dir, error);
}

static char *control(const Axis *axis, const char *prefix) {
  g_autofree char *module = wheel_module(package_name(axis), prefix);
  return module ? g_strdup_printf("python3 -c 'import %s'", module) : NULL;
}

static gboolean adopt(const Axis *axis, Install *version) {
  version->companions = package_companions_dir(axis);
  return package_adopt(axis, version);
}

const Source source_pip_package = {.name = "pip",
                                   .serves = SERVES_NAMED,
                                   .manager = &pip_manager,
                                   .list = list,
                                   .install = install,
                                   .control = control,
                                   .adopt = adopt};
