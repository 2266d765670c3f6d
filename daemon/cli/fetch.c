#include "catalog/fetch.h"

#include "base/progress.h"
#include "catalog/catalog.h"
#include "catalog/probes_checkout.h"
#include "catalog/releases.h"
#include "cli/cli.h"
#include "cli/style.h"

static char *source;

static const GOptionEntry options[] = {
    CLI_TEXT("from", (gpointer)&source,
             "conda, nvidia or pip; the default is the configured source", "SOURCE"),
    {0}};

static int fetch_probes(const Cli *cli, GError **error) {
  g_autofree char *commit =
      home_prepare(cli->home, error) ? probes_checkout_update(cli->home, error) : NULL;
  if (commit && cli->json)
    cli_print_json(json_pack("{ss so}", "commit", commit, "probes", json_text(cli->probes)));
  else if (commit)
    style_line(COLOUR_PLAIN, "probes at %s in %s", commit, cli->probes);
  return commit ? EXIT_ANSWERED : EXIT_ERROR;
}

static int run(Cli *cli, GError **error) {
  g_autofree char *list = g_ascii_strdown(cli->args[0], -1);
  g_autoptr(GPtrArray) parts = catalog_part_lists(cli->home);
  g_autoptr(GPtrArray) lists = catalog_lists(cli->home);
  list_add(lists, LIST_NVDISASM);
  list_extend(lists, parts);
  if (!list_has(lists, list) && g_str_equal(list, "probes"))
    return fetch_probes(cli, error);
  if (!list_has(lists, list))
    return error_set(error,
                     "cannot fetch '%s'; name driver, nvrtc, nvcc, host-compiler, a library such "
                     "as cublas, or an axis in %s",
                     cli->args[0], config_path(cli->home->config));
  g_autofree char *typed = cli->args[1] ? g_strjoinv(" ", cli->args + 1)
                                        : g_strdup(releases_cover(list) ? "all" : "latest");
  g_autoptr(GPtrArray) all =
      home_prepare(cli->home, error) ? fetch_versions(cli->home, list, source, typed, error) : NULL;
  if (!all)
    return EXIT_ERROR;
  g_autoptr(json_t) versions = json_array();
  int status = EXIT_ANSWERED;
  FOR_EACH (Fetched, fetched, all) {
    const char *state = fetched->error ? "failed" : fetched->was_present ? "present" : "installed";
    json_array_append_new(
        versions, json_pack("{ss ss so so}", "version", fetched->version, "state", state, "prefix",
                            json_text(fetched->error ? NULL : fetched->prefix), "error",
                            json_text(fetched->error ? fetched->error->message : NULL)));
    if (fetched->error) {
      progress_say("cubisect: %s %s was not installed: %s", list, fetched->version,
                   fetched->error->message);
      status = EXIT_ERROR;
    } else if (!cli->json) {
      style_line(COLOUR_PLAIN, "%s %-9s %s in %s", list, fetched->version,
                 fetched->was_present ? "already" : "installed", fetched->prefix);
    }
  }
  if (cli->json)
    cli_print_json(json_pack("{sO}", list, versions));
  return status;
}

const CliCommand command_fetch = {
    .name = "fetch",
    .usage = "nvrtc|nvcc|driver|nvdisasm|probes|LIBRARY|AXIS [VERSIONS...]",
    .summary = "Install versions, such as 12.4, 12.4.1, 12.4.127 or 12.2..13.0",
    .example = "fetch nvcc 12.4..13.0 --from conda",
    .least = 1,
    .most = G_MAXUINT,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
