// The parts of a CUDA toolkit that are packaged apart: their files, and each source's name for
// them. An install that lacks a whole component is incomplete; one that has the component without
// one of its files has dropped that file.
#pragma once

#include "base/common.h"

// What a component is fetched as. All is NULL for one that cubisect does not fetch.
typedef struct {
  const char *id;          // NVIDIA's short name, such as "cudart"
  const char *conda;       // the package with its programs or libraries
  const char *conda_dev;   // the package with its headers, without the platform's suffix
  const char *wheel;       // without a suffix such as -cu12
  const char *archives[3]; // in NVIDIA's manifests, the preferred one first; ends with NULL
} Packages;

typedef struct {
  const char *name;
  const char *headers;   // matches the names of its headers; or NULL
  const char *libraries; // matches the names of its libraries, as -l takes them; or NULL
  const char *mark;      // a header that every release of it has
  Packages packages;
} Component;

// The packages of the component with this id, or NULL.
const Packages *component_packages(const char *id);

// The component that a header or a library belongs to, or NULL.
const Component *component_of_header(const char *header);
const Component *component_of_library(const char *library);

// Whether an install with these include directories has the component.
gboolean component_is_installed(const Component *component, const GPtrArray *includes);
