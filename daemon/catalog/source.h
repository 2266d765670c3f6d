// A source lists the versions of an axis, and turns one of them into a directory. Each is a table
// of functions in a file of its own, with a row in sources.def. Callers go through axis.h, and
// never ask which source they have.
#pragma once

#include "catalog/install.h"

typedef struct Axis Axis;                     // see axis.h
typedef struct SourceClient SourceClient;     // see source_client.h
typedef struct PackageManager PackageManager; // see source_client.h

typedef enum {
  SERVES_TOOLKITS = 1 << 0, // nvcc, NVRTC, nvdisasm and the libraries
  SERVES_DRIVERS = 1 << 1,
  SERVES_NAMED = 1 << 2, // the axes that the user names in the configuration
} Serves;

// Functions that are marked optional may be NULL. All may be called on several threads.
typedef struct {
  const char *name; // as --from and `source =` take it
  Serves serves;
  const PackageManager *manager; // the user's program that it works through, or NULL
  gboolean is_local;             // listing is cheap and needs no network, so it is never remembered
  gboolean has_commits; // its versions are git commits, whose names say nothing of their order
  gboolean is_ordered_by_name; // by axis_sort_builds(), for want of any other order
  // The versions that can be had, oldest first. A source that also knows of versions that cannot,
  // such as yanked builds, adds both kinds to `all`, so that those show as gaps.
  GPtrArray *(*list)(const Axis *axis, GPtrArray *all, GError **error);
  // Makes the directory `dir` of a version.
  gboolean (*install)(const Axis *axis, const char *version, const char *dir, GError **error);
  // Optional: whether `dir` holds the whole version. Without it, a note marks a finished install.
  gboolean (*verify)(const Axis *axis, const char *version, const char *dir, GError **error);
  // For toolkits: the labels of the releases that it describes, or NULL. They belong to the client.
  const GPtrArray *(*labels)(SourceClient *client);
  // For toolkits: the version of the list's compiler or library in the CUDA release `label`, by the
  // source's own metadata, for the caller to free. NULL without an error means that it does not
  // say.
  char *(*compiler_in)(SourceClient *client, const char *label, GError **error);
  // Optional: whether installing costs next to nothing.
  gboolean (*is_cheap)(const Axis *axis);
  // Optional: whether an install writes its own path into its files, so that it cannot be moved.
  gboolean (*embeds_prefix)(const Axis *axis);
  // Optional: the directory of a version that is used where it lies, or NULL.
  char *(*in_place)(const Axis *axis, const char *version);
  // Optional: the listed version that a user's word stands for. NULL without an error leaves the
  // word to version_selection.h.
  char *(*resolve)(const Axis *axis, const char *typed, GError **error);
  // Optional: the control of a script that has none, as a shell command; or NULL.
  char *(*control)(const Axis *axis, const char *prefix);
  // Optional: a digest of all that a version is made from, in place of one of its files. A stored
  // version with another digest is made again.
  char *(*identify)(const Axis *axis, const char *version);
  // Optional: adds what only the source knows. FALSE rejects a stored version, to be fetched again.
  gboolean (*adopt)(const Axis *axis, Install *install);
} Source;

// The source of that name which serves such lists. Otherwise the error suggests another name.
const Source *source_find(const char *name, Serves serves, GError **error);

// The names of the sources that serve such lists, as "a, b or c", each after `prefix`. The caller
// frees it.
char *source_choices(Serves serves, const char *prefix);
