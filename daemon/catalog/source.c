#include "catalog/source.h"

#include "base/child.h"
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "catalog/releases.h"
#include "model/cell.h"
#include "model/child_outcome.h"
#include "model/version.h"

#include <string.h>

enum { CLIENT_SECONDS = 3600 };

static const Source *const sources[] = {&source_conda, &source_nvidia, &source_pip};
static const char *const source_names[] = {"conda", "nvidia", "pip", NULL};

SourceClient *source_client_new(const char *source, const Home *home, const char *list,
                                GError **error) {
  const int index = text_index(source, source_names);
  if (index < 0) {
    g_autofree char *mend = text_suggest(source, source_names);
    error_set(error, "toolkits cannot be fetched from '%s'; %s", source, mend);
    return NULL;
  }
  GPtrArray *client = sources[index]->client ? sources[index]->client() : NULL;
  if (sources[index]->client && !client) {
    error_set(error, "fetching from %s needs %s on the PATH", source, sources[index]->client_names);
    return NULL;
  }
  SourceClient *source_client = g_new0(SourceClient, 1);
  *source_client =
      (SourceClient){.source = sources[index],
                     .home = home,
                     .list = list,
                     .section = AXIS_TOOLKIT,
                     .client = client,
                     .depends = json_object(),
                     .listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                       (GDestroyNotify)g_ptr_array_unref)};
  g_mutex_init(&source_client->lock);
  return source_client;
}

void source_client_free(SourceClient *source_client) {
  if (!source_client)
    return;
  g_clear_pointer(&source_client->client, g_ptr_array_unref);
  g_clear_pointer(&source_client->manifests, g_ptr_array_unref);
  g_hash_table_unref(source_client->listings);
  json_decref(source_client->depends);
  g_mutex_clear(&source_client->lock);
  g_free(source_client);
}

gboolean source_client_is_nvcc(const SourceClient *source_client) {
  return !strcmp(source_client->list, LIST_NVCC);
}

const GPtrArray *source_client_versions(SourceClient *source_client, const char *package,
                                        GError **error) {
  HOLD(&source_client->lock);
  GPtrArray *versions = g_hash_table_lookup(source_client->listings, package);
  if (!versions &&
      (versions = source_client->source->package_versions(source_client, package, error))) {
    list_sort(versions, version_compare);
    g_hash_table_insert(source_client->listings, g_strdup(package), versions);
  }
  return versions;
}

const char *source_client_exactly(SourceClient *source_client, const char *package,
                                  const char *version, GError **error) {
  const GPtrArray *versions = source_client_versions(source_client, package, error);
  if (!versions)
    return NULL;
  const char *found = NULL;
  FOR_EACH (char, each, versions)
    if (version_within(each, version))
      found = each;
  if (!found)
    error_set(error, "%s has no %s %s; try again later, or use another source",
              source_client->source->name, package, version);
  return found;
}

// From CUDA 13.3, CCCL has five-part versions whose start says nothing of their CUDA release.
static gboolean is_numbered_like_cuda(const char *version) {
  return !text_matches("\\A(\\d+\\.){3}\\d", version);
}

const char *source_client_companion(SourceClient *source_client, const char *package,
                                    const char *wanted, const char *compiler, GError **error) {
  const GPtrArray *versions = source_client_versions(source_client, package, error);
  if (!versions)
    return NULL;
  g_autofree char *minor = releases_minor(compiler);
  const char *nearest = NULL;
  FOR_EACH (char, version, versions)
    if (version_within(version, minor) && is_numbered_like_cuda(version) &&
        (!nearest || version_compare_bound(version, compiler) <= 0))
      nearest = version;
  const char *exact = source_client_exactly(source_client, package, wanted, nearest ? NULL : error);
  if (exact || !nearest)
    return exact;
  progress_say("cubisect: %s has no %s %s, so %s %s gets %s in its place",
               source_client->source->name, package, wanted, source_client->list, compiler,
               nearest);
  return nearest;
}

gboolean source_client_find_release(SourceClient *source_client, const char *compiler,
                                    const char **label, GError **error) {
  *label = NULL;
  // A mirror need not carry the metapackage.
  const GPtrArray *labels =
      source_client_versions(source_client, source_client->source->release_package, NULL);
  g_autofree char *minor = releases_minor(compiler);
  for (guint i = 0; labels && i < labels->len && !*label; i++) {
    if (!version_within(labels->pdata[i], minor))
      continue;
    g_autoptr(GError) failure = NULL;
    g_autofree char *own =
        source_client->source->compiler_in(source_client, labels->pdata[i], &failure);
    if (failure) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return FALSE;
    }
    if (own && version_within(own, compiler))
      *label = labels->pdata[i];
  }
  return TRUE;
}

gboolean source_client_refuse_unknown_release(const SourceClient *source_client,
                                              const char *compiler, GError **error) {
  return error_set(error,
                   "no %s package on %s says which runtime and CCCL go with %s %s; try again "
                   "later, or use --from nvidia",
                   source_client->source->release_package, source_client->source->name,
                   source_client->list, compiler);
}

// The reason that a client gives for failing. Credentials go first: a line that is cut short may
// hold half a URL.
static char *complaint(const ChildResult *result) {
  g_autofree char *output = text_without_credentials(result->output);
  g_autofree char *line = text_matching_line(
      text_regex("(?i)does not exist|nothing provides|no matching distribution"), output);
  if (!line)
    line =
        text_matching_line(text_regex("(?i)conflicting dependencies|^critical|^\\w+Error"), output);
  if (!line)
    line = *output ? child_outcome_diagnostic(output) : child_describe(result);
  // A client may also quote a login or a token without the start of its URL.
  return g_regex_replace_literal(text_regex("[^\\s/:'\"]+:\\S*@|/t/[^/\\s]+|[?&][\\w.%-]+=\\S*"),
                                 line, -1, 0, "", 0, NULL);
}

char *source_client_run(const SourceClient *source_client, const GPtrArray *args, GError **error) {
  g_autoptr(GPtrArray) argv = list_new();
  list_extend(argv, source_client->client);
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
  g_autofree char *why = complaint(result);
  g_autofree char *client = g_path_get_basename(argv->pdata[0]);
  error_set(error, "%s failed: %s", client, why);
  return NULL;
}

gboolean source_client_scrub(const char *dir, GError **error) {
  g_autoptr(GPtrArray) notes = list_new();
  files_glob(notes, dir, "{conda-meta/history,conda-meta/*.json,*.dist-info/direct_url.json}");
  FOR_EACH (char, note, notes) {
    g_autofree char *text = text_read(note, error);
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
