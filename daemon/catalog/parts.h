// The versions of the axes that replace one part of a toolchain.
#pragma once

#include "base/home.h"
#include "catalog/axis.h"

// An Install for each version that is here, the preferred one of a version first. A library or a
// ptxas may be that of one of `toolkits`. The caller frees the array and each item.
GPtrArray *parts_installed(const Home *home, Part part, const char *list,
                           const GPtrArray *toolkits);
// The versions that are known to exist, in order.
GPtrArray *parts_known(Part part, const char *list);
// Whether the packages in `dir` make up a library or a host compiler.
gboolean parts_verify(const Axis *axis, const char *version, const char *dir, GError **error);
