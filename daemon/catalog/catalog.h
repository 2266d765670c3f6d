// What is installed, list by list. A list is "nvcc", "nvrtc", or an axis that the user named.
// Each is read when first asked for. Not safe on several threads.
#pragma once

#include "base/home.h"
#include "catalog/host_compiler.h"
#include "catalog/install.h"

typedef struct Catalog Catalog;

Catalog *catalog_new(const Home *home);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

// One Install a version, in order. The array belongs to the catalog.
const GPtrArray *catalog_installed(Catalog *catalog, const char *list);

// Installs that are not used because another of the same version comes first.
const GPtrArray *catalog_shadowed(Catalog *catalog, const char *list);

// A message for each broken install met so far.
const GPtrArray *catalog_problems(const Catalog *catalog);

// Every list's name.
GPtrArray *catalog_lists(const Home *home);

// The versions known to exist, installed or not, in order. Runs nothing and fetches nothing.
GPtrArray *catalog_known(const Home *home, const char *list);

// The host compiler called `program`, or for NULL the configured or best one. The catalog's own.
const HostCompiler *catalog_host_compiler(Catalog *catalog, const char *program, GError **error);

// The directory where a fetched version lives, or that holds them all when `version` is NULL.
char *catalog_store_path(const Home *home, const char *list, const char *version);
