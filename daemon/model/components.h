// The parts of a CUDA toolkit that are packaged apart: their files, and each source's name for
// them. An install that lacks a whole component is incomplete; one that has the component without
// one of its files has dropped that file.
#pragma once

#include "base/common.h"

#ifdef __aarch64__
#define CONDA_PLATFORM "_linux-aarch64"
#else
#define CONDA_PLATFORM "_linux-64"
#endif

// What a component is fetched as. All is NULL for one that cubisect does not fetch.
typedef struct {
  const char *id;          // NVIDIA's short name, such as "cudart"
  const char *conda;       // the package with its programs or libraries
  const char *conda_dev;   // the packages with its headers, without the platform's suffix
  const char *wheel;       // without a suffix such as -cu12
  const char *archives[3]; // in NVIDIA's manifests, the preferred one first; ends with NULL
} Packages;

typedef struct {
  const char *name;
  const char *headers;   // matches the names of its headers; or NULL
  const char *libraries; // matches the names of its libraries, as -l takes them; or NULL
  const char *mark;      // a header that every release of it has
  Packages packages;
  // The rest is for a library that is fetched by itself, and is an axis.
  const char *list;  // the name of its list of versions
  const char *links; // its names for -l, separated by spaces; NULL if it is no part of a toolkit
  const char *needs; // the lists of the libraries that it loads, separated by spaces; or NULL
} Component;

// The packages of the component with this id, or NULL.
const Packages *component_packages(const char *id);

// The library whose list has this name, or NULL.
const Component *component_of_list(const char *list);
// Every component that has a list. The caller frees the array.
GPtrArray *component_libraries(void);
// The component of a file such as libcublas.so.12, whatever directory it is in; or NULL.
const Component *component_of_file(const char *path);
// Whether each toolkit has a version of its own. cuDNN, NCCL and the like serve many toolkits.
gboolean component_is_of_toolkit(const Component *component);
// The component that a header or a library belongs to, or NULL.
const Component *component_of_header(const char *header);
const Component *component_of_library(const char *library);

// Whether an install with these include directories has the component.
gboolean component_is_installed(const Component *component, const GPtrArray *includes);
