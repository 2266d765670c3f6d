
#include "base/progress.h"
#include "catalog/catalog.h"
#include "catalog/releases.h"
#include "cli/cli.h"
#include "cli/style.h"
#include "execute/executor.h"
#include "probe/corpus.h"

#include <stdio.h>

static json_t *probe_json(const Probe *probe) {
  json_t *variants = json_array();
  FOR_EACH (Variant, variant, probe->variants)
    json_array_append_new(variants, json_pack("{ss so sb}", "name", variant->name, "flags",
                                              json_list(variant->flags), "needs_gpu",
                                              probe_needs_gpu(probe, variant)));
  return json_pack("{ss ss ss ss? ss? ss? so so so}", "name", probe->name, "path", probe->path,
                   "form", probe->kind->name, "compiler",
                   probe->compiler == COMPILER_NONE ? NULL : compiler_names[probe->compiler],
                   "title", probe->title, "link", probe->link, "uses", json_list(probe->uses),
                   "variants", variants, "tags", json_list(probe->tags));
}

static void print_probe(const Probe *probe, guint width) {
  g_autoptr(GPtrArray) variants = list_new();
  FOR_EACH (Variant, variant, probe->variants)
    list_add(variants, variant->name);
  g_autofree char *names = list_join(variants, ", ");
  style_print(COLOUR_BOLD, width, probe->name);
  style_print(COLOUR_PLAIN, 9, probe->kind->name);
  style_print(COLOUR_PLAIN, 7,
              probe->compiler == COMPILER_NONE ? "" : compiler_names[probe->compiler]);
  style_print(COLOUR_PLAIN, 5, probe_needs_gpu(probe, probe->variants->pdata[0]) ? "GPU" : "");
  style_print(COLOUR_PLAIN, 0, probe->title ? probe->title : "");
  style_line(COLOUR_DIM, strcmp(names, "default") != 0 ? " [%s]" : "%.0s", names);
}

static int list_probes(const Cli *cli, GError **error) {
  g_autoptr(Corpus) corpus = corpus_load(cli->probes, NULL, NULL, error);
  g_autoptr(GPtrArray) left_out = corpus_left_out(cli->probes);
  g_autoptr(json_t) probes = json_array();
  guint width = 0;
  FOR_EACH (Probe, probe, corpus->probes)
    width = MAX(width, style_length(probe->name) + 2);
  FOR_EACH (Probe, probe, corpus->probes) {
    if (cli->json)
      json_array_append_new(probes, probe_json(probe));
    else
      print_probe(probe, width);
  }
  if (cli->json)
    cli_print_json(json_pack("{sO so so}", "probes", probes, "problems",
                             json_list(corpus->problems), "left_out", json_list(left_out)));
  else if (!corpus->probes->len)
    style_line(COLOUR_DIM, "No probes in %s. `cubisect new NAME` starts one.", cli->probes);
  fflush(stdout);
  FOR_EACH (char, message, left_out)
    progress_say("%s", message);
  FOR_EACH (char, problem, corpus->problems)
    progress_say("%s", problem);
  return corpus->problems->len ? EXIT_ERROR : EXIT_ANSWERED;
}

static void add_installs(json_t *into, const GPtrArray *installs, gboolean used) {
  FOR_EACH (Install, install, installs)
    json_array_append_new(into, json_pack("{ss ss so ss sb sb}", "version", install->version,
                                          "build", install->build, "prefix",
                                          json_text(install->prefix), "origin", install->origin,
                                          "headers", install->includes->len > 0, "used", used));
}

static json_t *driver_json(const Install *driver, gboolean used) {
  return json_pack("{ss ss so ss sb}", "version", driver->version, "build", driver->build, "prefix",
                   json_text(driver->prefix), "origin", driver->origin, "used", used);
}

static void add_drivers(json_t *into, const GPtrArray *compats) {
  g_autoptr(Machine) machine = executor_look();
  g_autofree char *dir = g_path_get_dirname(machine->driver_file);
  const Install own = {.version = machine->driver,
                       .build = machine->driver_build,
                       .prefix = dir,
                       .origin = "system"};
  const gboolean ready = machine->state == GPU_READY;
  if (ready)
    json_array_append_new(into, driver_json(&own, TRUE));
  FOR_EACH (Install, compat, compats)
    json_array_append_new(into,
                          driver_json(compat, !ready || strcmp(compat->version, own.version) != 0));
}

static json_t *installs_of(Catalog *catalog, const char *list) {
  json_t *installs = json_array();
  if (!strcmp(list, AXIS_DRIVER)) {
    add_drivers(installs, catalog_installed(catalog, list));
  } else {
    add_installs(installs, catalog_installed(catalog, list), TRUE);
    add_installs(installs, catalog_shadowed(catalog, list), FALSE);
  }
  return installs;
}

static void print_installs(const char *list, const json_t *installs) {
  style_line(COLOUR_BOLD, "%s%s", list, json_array_size(installs) ? "" : ": none");
  for (size_t i = 0; i < json_array_size(installs); i++) {
    const json_t *install = json_array_get(installs, i);
    const gboolean used = json_get_flag(install, "used");
    style_line(used ? COLOUR_PLAIN : COLOUR_DIM, "  %-11s %-8s %s%s%s",
               json_get_text(install, "version"), json_get_text(install, "origin"),
               json_get_text(install, "prefix"),
               releases_cover(list) && !json_get_flag(install, "headers") ? "  (no headers)" : "",
               used ? "" : "  (not used: another build of this version is)");
  }
}

static int run(Cli *cli, GError **error) {
  g_autofree char *asked = g_ascii_strdown(cli->args[0] ? cli->args[0] : "", -1);
  if (!strcmp(asked, "probes")) {
    cli_use_installed_corpus(cli);
    return list_probes(cli, error);
  }
  g_autoptr(GPtrArray) lists = catalog_lists(cli->home);
  const gboolean toolkits = !strcmp(asked, AXIS_TOOLKIT);
  g_autoptr(GPtrArray) parts = catalog_part_lists(cli->home);
  if (list_has(parts, asked))
    list_add_once(lists, asked);
  if (*asked && !toolkits && !list_has(lists, asked)) {
    list_extend(lists, parts);
    g_autofree char *all = list_join(lists, ", ");
    return error_set(error, "cannot list '%s'; name probes, toolkit, %s", asked, all);
  }
  g_autoptr(Catalog) catalog = catalog_new(cli->home);
  g_autoptr(json_t) all = json_object();
  FOR_EACH (char, list, lists) {
    if (*asked && (toolkits ? !releases_cover(list) : strcmp(asked, list) != 0))
      continue;
    json_t *installs = installs_of(catalog, list);
    json_object_set_new(all, list, installs);
    if (!cli->json)
      print_installs(list, installs);
  }
  if (cli->json)
    cli_print_json(json_incref(all));
  fflush(stdout);
  FOR_EACH (char, problem, catalog_problems(catalog))
    progress_say("cubisect: %s", problem);
  return EXIT_ANSWERED;
}

const CliCommand command_list = {
    .name = "list",
    .usage = "[AXIS|probes]",
    .summary = "Show the installed versions, or the probes",
    .example = "list probes",
    .most = 1,
    .starts_children = TRUE,
    .run = run,
};
