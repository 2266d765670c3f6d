// The manifests of NVIDIA's redistributable archives: one for each release, naming its components.
#pragma once

#include "base/common.h"
#include "base/download.h"

#define MANIFEST_X86 "linux-x86_64"
#define MANIFEST_ARM_SERVER "linux-sbsa"
#define MANIFEST_JETSON "linux-aarch64"

typedef struct {
  char *mirror; // ends in '/'
  char *label;  // of the release, such as 12.4.1
  json_t *components;
  const char *platform; // whose archives are wanted: one of the above
} Manifest;

// The platform that this machine is.
const char *manifest_own_platform(void);

// The manifests that the mirror lists, in the order of their labels and from CUDA 11.4.2 on. Those
// already in `cache` are not asked for again. They borrow `platform`.
GPtrArray *manifest_load_all(const char *mirror, const char *platform, const char *cache,
                             GError **error);

// A component's version, or NULL when the release lacks it for the platform. The text is
// as the mirror wrote it, and belongs to the manifest.
const char *manifest_version(const Manifest *manifest, const char *component);

// Fills in where a component's archive is. The caller frees the texts in `download`.
gboolean manifest_archive(const Manifest *manifest, const char *component, Download *download,
                          GError **error);
