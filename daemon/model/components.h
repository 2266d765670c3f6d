// The parts of a CUDA toolkit that are packaged apart. An install that lacks a whole component is
// incomplete; one that has the component without one of its files has dropped that file.
#pragma once

#include <glib.h>

typedef struct {
  const char *name;
  const char *headers;   // matches the names of its headers
  const char *libraries; // matches the names of its libraries, as -l takes them; or NULL
  const char *mark;      // a header that every release of it has
} Component;

// The component that a header or a library belongs to, or NULL.
const Component *component_of_header(const char *header);
const Component *component_of_library(const char *library);

// Whether an install with these include directories has the component.
gboolean component_is_installed(const Component *component, const GPtrArray *includes);
