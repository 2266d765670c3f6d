// What the pip and conda axes have in common: a package, a client, and companions that are resolved
// once and then stay the same for every version.
#pragma once

#include "catalog/axis.h"
#include "catalog/source_client.h"

typedef struct {
  const Axis *axis;
  const char *name;
  GPtrArray *with; // requirements, as the user wrote them
  SourceClient *client;
} Package;

const char *package_name(const Axis *axis);

Package *package_open(const Axis *axis, GError **error);
void package_free(Package *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Package, package_free)

// Where the companions are kept, for the axis's present settings. It is never evicted.
char *package_companions_dir(const Axis *axis);

// Names the exact companions, and may install them in `dir`, which is empty.
typedef GPtrArray *(*PackageResolve)(const Package *package, const char *dir, GError **error);

// What `resolve` said the one time that it succeeded. Safe on several threads and processes.
GPtrArray *package_companions(const Package *package, PackageResolve resolve, GError **error);

// Runs the package manager with `args`, which make the version's directory `dir`.
gboolean package_install(const Package *package, const GPtrArray *args, const char *dir,
                         GError **error);

// Whether the version was made under the present settings. Its build then covers its companions.
gboolean package_adopt(const Axis *axis, Install *install);
