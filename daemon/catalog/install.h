// One version of one axis, as a directory on this machine.
#pragma once

#include "catalog/build_tree.h"
#include "model/components.h"

// The note in a stored version that says what it was made from, so that it is not taken for a
// version of the same name from elsewhere.
#define INSTALL_ORIGIN_NOTE ".cubisect-origin"

// The part of a toolchain that a built-in axis replaces.
typedef enum { PART_NONE, PART_LIBRARY, PART_PTXAS, PART_HOST_COMPILER, PART_ARCH } Part;

typedef struct {
  char *version;
  char *build; // digest of its components: two installs of one version may differ
  char *prefix;
  char *origin;                    // "fetched" or "found"
  GPtrArray *includes, *libraries; // directories

  json_t *identity_files; // path -> digest, of the files that it was known by
  BuildTree *tree;        // all below its prefix, where that is what it was known by; or NULL

  char *control;    // for scripts that have none; or NULL
  char *companions; // Python packages that every version of the axis shares; or NULL

  Part part;
  const Component *library; // for PART_LIBRARY

  // Toolkits only, but that a host compiler has the first and a ptxas the second.
  char *compiler; // nvcc, or the NVRTC library
  char *ptxas;    // nvcc's
  int newest_gcc; // the last major version that nvcc accepts; 0 if it does not say
} Install;

Install *install_new(const char *prefix);
void install_free(Install *install);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Install, install_free)

// Gives the digest of a file that the version is known by, and notes it. The text is the install's.
const char *install_add_identity_file(Install *install, const char *path);

// Whether it is still what it was found to be. `thorough` looks at a tree even if it is large.
gboolean install_unchanged(const Install *install, gboolean thorough);

// Whether its INSTALL_ORIGIN_NOTE says `origin`, which may be NULL.
gboolean install_is_from(const Install *install, const char *origin);

// The path of a header in its include directories, or NULL. The caller frees it.
char *install_header(const Install *install, const char *name);

// The version names of a list of installs.
GPtrArray *install_versions(const GPtrArray *installs);
