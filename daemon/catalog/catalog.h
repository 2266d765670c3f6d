// What is installed, list by list. A list is "nvcc", "nvrtc", "driver" (the compat drivers,
// without the system's driver), a part of a toolchain, or an axis that the user named.
// Each is read when first asked for. Not safe on several threads.
#pragma once

#include "base/home.h"
#include "catalog/host_compiler.h"
#include "catalog/install.h"
#include "model/order.h"

typedef struct Catalog Catalog;

Catalog *catalog_new(const Home *home);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

const Home *catalog_home(const Catalog *catalog);

// One Install a version, in order. The array belongs to the catalog.
const GPtrArray *catalog_installed(Catalog *catalog, const char *list);

// The install of one version, or NULL.
Install *catalog_find(Catalog *catalog, const char *list, const char *version);

// Installs that are not used because another of the same version comes first.
const GPtrArray *catalog_shadowed(Catalog *catalog, const char *list);

// A message for each broken install met so far.
const GPtrArray *catalog_problems(const Catalog *catalog);

// Whether a list is an axis that the user named.
gboolean catalog_is_named(const Home *home, const char *list);
// Whether an axis is built in or configured.
gboolean catalog_has_axis(const Home *home, const char *axis);

// The lists of toolkits, of drivers and of the axes that the user named.
GPtrArray *catalog_lists(const Home *home);
// The lists of the parts of a toolchain: its libraries, ptxas, the host compiler and the target.
GPtrArray *catalog_part_lists(const Home *home);

// The versions known to exist, installed or not, in order. Runs nothing and fetches nothing.
Order *catalog_known(const Home *home, const char *list);

// Whether a version that is not among the known ones has no place in their order.
gboolean catalog_is_opaque(const Home *home, const char *list);

// Those of `versions` that `typed` asks for: see version_selection.h, and the source's own words.
GPtrArray *catalog_select(const Home *home, const char *list, const GPtrArray *versions,
                          const char *typed, const char *where, GError **error);

// The host compiler called `program`, or for NULL the configured or best one. The catalog's own.
const HostCompiler *catalog_host_compiler(Catalog *catalog, const char *program, GError **error);
