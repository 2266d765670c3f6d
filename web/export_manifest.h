// The manifest of an export: a hidden file that lists each file we wrote, with its digest. A file
// that is not listed, or has been edited since, is never replaced or removed.
#pragma once

#include "base/common.h"

typedef struct ExportManifest ExportManifest;

// The directory must be new, hold only hidden files, or have a manifest already.
ExportManifest *export_manifest_open(const char *dir, GError **error);
void export_manifest_free(ExportManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExportManifest, export_manifest_free)

// `name` is relative to the directory.
gboolean export_manifest_write(ExportManifest *manifest, const char *name, const char *text,
                               GError **error);

// Removes our files that were not written this time.
gboolean export_manifest_finish(ExportManifest *manifest, GError **error);
