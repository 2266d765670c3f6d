// The manifests of NVIDIA's redistributable archives: one for each release, naming its components.
#pragma once

#include "base/download.h"
#include "base/json.h"

typedef struct {
  char *mirror; // ends in '/'
  char *label;  // of the release, such as 12.4.1
  json_t *components;
} Manifest;

// Every manifest that the mirror lists, in the order of their labels. Those already in `cache` are
// not asked for again.
GPtrArray *manifest_load_all(const char *mirror, const char *cache, GError **error);

// A component's version, or NULL when the release lacks it for this kind of machine. The text is
// as the mirror wrote it, and belongs to the manifest.
const char *manifest_version(const Manifest *manifest, const char *component);

// Fills in where a component's archive is. The caller frees the texts in `download`.
gboolean manifest_archive(const Manifest *manifest, const char *component, Download *download,
                          GError **error);
