// `source = conda`: an environment for each version of a package.
#include "catalog/package.h"

static GPtrArray *list(const Axis *axis, G_GNUC_UNUSED GPtrArray *all, GError **error) {
  g_autoptr(SourceClient) client = package_open(axis, error);
  const GPtrArray *versions =
      client ? source_client_versions(client, package_name(axis), error) : NULL;
  if (!versions)
    return NULL;
  g_autoptr(GPtrArray) available = list_new();
  FOR_EACH (char, version, versions)
    if (text_matches("\\A\\w[\\w.!+]*\\z", version)) // it becomes a directory's name
      list_add(available, version);
  return g_steal_pointer(&available);
}

// The exact build that a solution has of the package that `wanted` asks for, or NULL.
static char *pin_of(const json_t *solution, const char *wanted) {
  g_autofree char *name = text_capture("\\A[\\w.-]+", wanted, 0);
  const json_t *builds = json_object_get(json_object_get(solution, "actions"), "LINK");
  for (size_t i = 0; i < json_array_size(builds); i++) {
    const json_t *build = json_array_get(builds, i);
    if (!g_ascii_strcasecmp(json_get_text(build, "name"), name))
      return g_strdup_printf("%s=%s=%s", name, json_get_text(build, "version"),
                             json_get_text(build, "build_string"));
  }
  return NULL;
}

static GPtrArray *resolve(const Axis *axis, SourceClient *client, const char *dir, GError **error) {
  g_autoptr(GPtrArray) with = package_with(axis);
  if (!with->len)
    return list_new();
  g_autoptr(GPtrArray) args = source_conda_arguments(client, "create --yes --dry-run --json");
  list_addf(args, "--prefix=%s/unused", dir);
  list_add(args, package_name(axis));
  list_extend(args, with);
  g_autofree char *output = source_client_run(client, args, error);
  if (!output)
    return NULL;
  g_autoptr(json_t) solution = source_conda_answer(output);
  g_autoptr(GPtrArray) pins = list_new();
  FOR_EACH (char, wanted, with) {
    char *pin = pin_of(solution, wanted);
    if (!pin)
      return error_null(error,
                        "conda found no build for one of the 'with' packages; check their names");
    g_ptr_array_add(pins, pin);
  }
  return g_steal_pointer(&pins);
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  g_autoptr(SourceClient) client = package_open(axis, error);
  g_autoptr(GPtrArray) pins = client ? package_companions(axis, client, resolve, error) : NULL;
  if (!pins)
    return FALSE;
  g_autoptr(GPtrArray) args = source_conda_arguments(client, "create --yes");
  list_addf(args, "--prefix=%s", dir);
  list_addf(args, "%s==%s", package_name(axis), version);
  list_extend(args, pins);
  if (!package_install(axis, client, args, dir, error))
    return FALSE;
  // It holds the time, which would make a version that is fetched again another build.
  g_autofree char *history = g_build_filename(dir, "conda-meta", "history", NULL);
  files_remove(history);
  return TRUE;
}

// CUDA's packages keep their files under targets/, and CCCL 3 may keep its own a level down.
static gboolean adopt(const Axis *axis, Install *version) {
  if (!axis_setting(axis, "include", NULL))
    files_glob(version->includes, version->prefix,
               "{include/cccl,targets/*/include,targets/*/include/cccl}");
  files_glob(version->libraries, version->prefix, "targets/*/lib");
  return package_adopt(axis, version);
}

// conda writes the prefix into scripts' first lines, and into programs and their settings.
static gboolean embeds_prefix(G_GNUC_UNUSED const Axis *axis) { return TRUE; }

const Source source_conda_package = {.name = "conda",
                                     .serves = SERVES_NAMED,
                                     .manager = &conda_manager,
                                     .embeds_prefix = embeds_prefix,
                                     .list = list,
                                     .install = install,
                                     .adopt = adopt};
