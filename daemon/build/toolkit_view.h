// A toolchain as one directory with the layout of NVIDIA's installer (bin, include, lib64, nvvm),
// whatever source it came from. It is made of links, in the cache.
#pragma once

#include "build/supplier.h"

typedef struct ToolkitViews ToolkitViews;

ToolkitViews *toolkit_views_new(Supplier *supplier);
void toolkit_views_free(ToolkitViews *views);
// The view's directory, for the caller to free. It stays the same as libraries are fetched, since
// build trees remember it. Safe on several threads.
char *toolkit_view_of(ToolkitViews *views, const BuildSpec *spec, GError **error);
