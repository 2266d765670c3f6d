#include "catalog/source_client.h"

#include "base/child.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "catalog/releases.h"
#include "model/cell.h"
#include "model/command_output.h"
#include "model/version.h"

enum { CLIENT_SECONDS = 3600 };

SourceClient *source_client_new(const Source *source, const Home *home, const char *list,
                                GError **error) {
  GPtrArray *command = source->manager ? source->manager->find_command() : NULL;
  if (source->manager && !command)
    return error_null(error, "fetching from %s needs %s on the PATH", source->name,
                      source->manager->programs);
  SourceClient *client = STRUCT_NEW(SourceClient, .source = source, .home = home, .list = list,
                                    .packages = component_packages(list),
                                    .section = source->serves == SERVES_NAMED ? list : AXIS_TOOLKIT,
                                    .command = command, .depends = json_object(),
                                    .listings = TABLE_OF(g_ptr_array_unref));
  g_mutex_init(&client->lock);
  return client;
}

void source_client_free(SourceClient *client) {
  if (!client)
    return;
  g_clear_pointer(&client->command, g_ptr_array_unref);
  g_clear_pointer(&client->manifests, g_ptr_array_unref);
  g_hash_table_unref(client->listings);
  json_decref(client->depends);
  g_mutex_clear(&client->lock);
  g_free(client);
}

gboolean source_client_is_nvcc(const SourceClient *client) {
  return !strcmp(client->list, LIST_NVCC);
}

const GPtrArray *source_client_versions(SourceClient *client, const char *package, GError **error) {
  HOLD(&client->lock);
  GPtrArray *versions = g_hash_table_lookup(client->listings, package);
  if (!versions && (versions = client->source->manager->package_versions(client, package, error))) {
    list_sort(versions, version_compare);
    g_hash_table_insert(client->listings, g_strdup(package), versions);
  }
  return versions;
}

const char *source_client_exactly(SourceClient *client, const char *package, const char *version,
                                  GError **error) {
  const GPtrArray *versions = source_client_versions(client, package, error);
  if (!versions)
    return NULL;
  const char *found = NULL;
  FOR_EACH (char, each, versions)
    if (version_within(each, version))
      found = each;
  if (!found)
    error_set(error, "%s has no %s %s; try again later, or use another source",
              client->source->name, package, version);
  return found;
}

gboolean source_client_pin(SourceClient *client, GPtrArray *args, const char *package,
                           const char *version, GError **error) {
  const char *found = source_client_exactly(client, package, version, error);
  if (found)
    list_addf(args, "%s==%s", package, found);
  return found != NULL;
}

// From CUDA 13.3, CCCL has five-part versions whose start says nothing of their CUDA release.
static gboolean is_numbered_like_cuda(const char *version) {
  return !text_matches("\\A(\\d+\\.){3}\\d", version);
}

gboolean source_client_pin_nearest(SourceClient *client, GPtrArray *args, const char *package,
                                   const char *wanted, const char *compiler, GError **error) {
  const GPtrArray *versions = source_client_versions(client, package, error);
  if (!versions)
    return FALSE;
  g_autofree char *minor = releases_minor(compiler);
  const char *nearest = NULL;
  FOR_EACH (char, version, versions)
    if (version_within(version, minor) && is_numbered_like_cuda(version) &&
        (!nearest || version_compare_bound(version, compiler) <= 0))
      nearest = version;
  if (source_client_pin(client, args, package, wanted, nearest ? NULL : error))
    return TRUE;
  if (!nearest)
    return FALSE;
  progress_say("cubisect: %s has no %s %s, so %s %s gets %s in its place", client->source->name,
               package, wanted, client->list, compiler, nearest);
  list_addf(args, "%s==%s", package, nearest);
  return TRUE;
}

// A mirror need not carry the metapackage.
const GPtrArray *source_client_labels(SourceClient *client) {
  return source_client_versions(client, client->source->manager->release_package, NULL);
}

gboolean source_client_find_release(SourceClient *client, const char *compiler, const char **label,
                                    GError **error) {
  *label = NULL;

  const GPtrArray *labels = client->source->labels(client);
  g_autofree char *minor = releases_minor(compiler);
  for (guint i = 0; labels && i < labels->len && !*label; i++) {
    if (!version_within(labels->pdata[i], minor))
      continue;
    g_autoptr(GError) failure = NULL;
    g_autofree char *own = client->source->compiler_in(client, labels->pdata[i], &failure);
    if (failure) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return FALSE;
    }
    if (own && version_within(own, compiler))
      *label = labels->pdata[i];
  }
  return TRUE;
}

gboolean source_client_refuse_unknown_release(const SourceClient *client, const char *compiler,
                                              GError **error) {
  return error_set(error,
                   "no %s package on %s says which runtime and CCCL go with %s %s; try again "
                   "later, or use --from nvidia",
                   client->source->manager->release_package, client->source->name, client->list,
                   compiler);
}

// The reason that a package manager gives for failing. Credentials go first: a line that is cut
// short may hold half a URL.
static char *failure_reason(const ChildResult *result) {
  g_autofree char *output = text_without_credentials(result->output);
  g_autofree char *line =
      text_line_with("(?i)does not exist|nothing provides|no matching distribution", output);
  if (!line)
    line = text_line_with("(?i)conflicting dependencies|^critical|^\\w+Error", output);
  if (!line)
    line = *output ? command_output_error_line(output) : child_describe(result);
  // It may also quote a login or a token without the start of its URL.
  return g_regex_replace_literal(text_regex("[^\\s/:'\"]+:\\S*@|/t/[^/\\s]+|[?&][\\w.%-]+=\\S*"),
                                 line, -1, 0, "", 0, NULL);
}

char *source_client_run(const SourceClient *client, const GPtrArray *args, GError **error) {
  g_autoptr(GPtrArray) argv = list_new();
  list_extend(argv, client->command);
  list_extend(argv, args);
  // A version is built in a staging directory, which conda must not list as an environment.
  g_autoptr(GPtrArray) env = list_split("CONDA_REGISTER_ENVS=false MAMBA_REGISTER_ENVS=false", " ");
  g_auto(GStrv) ours = g_get_environ();
  for (char **entry = ours; *entry; entry++)
    list_add(env, *entry);
  g_autoptr(ChildResult) result =
      child_run(&(ChildSpec){.argv = argv, .env = env, .seconds = CLIENT_SECONDS});
  if (child_succeeded(result))
    return g_steal_pointer(&result->output);
  g_autofree char *why = failure_reason(result);
  g_autofree char *program = g_path_get_basename(argv->pdata[0]);
  return error_null(error, "%s failed: %s", program, why);
}

gboolean source_client_scrub(const char *dir, GError **error) {
  g_autoptr(GPtrArray) notes = list_new();
  files_glob(notes, dir, "{conda-meta/history,conda-meta/*.json,*.dist-info/direct_url.json}");
  FOR_EACH (char, note, notes) {
    g_autofree char *text = files_read_text(note, error);
    g_autofree char *clean = text ? text_without_credentials(text) : NULL;
    if (!clean ||
        (strcmp(clean, text) != 0 && !files_write(note, clean, strlen(clean), FILES_PLAIN, error)))
      return FALSE;
  }
  return TRUE;
}

gboolean source_client_bundles_headers(const char *version) {
  return version_compare_bound(version, "13.3") >= 0;
}
