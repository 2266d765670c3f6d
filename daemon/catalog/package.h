// What the pip and conda axes have in common: a package, a client, and companions that are resolved
// once and then stay the same for every version.
#pragma once

#include "catalog/axis.h"
#include "catalog/source_client.h"

const char *package_name(const Axis *axis);

// The requirements under `with`, as the user wrote them.
GPtrArray *package_with(const Axis *axis);

// Checks the axis's settings, and gives a client of its package manager.
SourceClient *package_open(const Axis *axis, GError **error);

// Where the companions are kept, for the axis's present settings. It is never evicted.
char *package_companions_dir(const Axis *axis);

// Names the exact companions, and may install them in `dir`, which is empty.
typedef GPtrArray *(*PackageResolve)(const Axis *axis, SourceClient *client, const char *dir,
                                     GError **error);

// What `resolve` said the one time that it succeeded. Safe on several threads and processes.
GPtrArray *package_companions(const Axis *axis, SourceClient *client, PackageResolve resolve,
                              GError **error);

// Runs the package manager with `args`, which make the version's directory `dir`.
gboolean package_install(const Axis *axis, SourceClient *client, const GPtrArray *args,
                         const char *dir, GError **error);

// Whether the version was made under the present settings. Its build then covers its companions.
gboolean package_adopt(const Axis *axis, Install *install);
