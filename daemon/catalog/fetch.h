// Installing versions into the store. An install is whole, and seen to work, or it is absent.
#pragma once

#include "base/common.h"
#include "base/home.h"

typedef struct {
  char *version;
  char *prefix;
  gboolean was_present;
  GError *error; // NULL when it is installed
} Fetched;

// Whether `source` or the configuration says where a list's versions come from.
gboolean fetch_has_source(const Home *home, const char *list, const char *source);

// The versions that `source` has, in order. It is an error if that order is only a guess.
GPtrArray *fetch_offered(const Home *home, const char *list, const char *source, GError **error);

// Installs the versions that `typed` selects from `source` (NULL: the configured one), in parallel.
// Gives a Fetched for each, in order.
GPtrArray *fetch_versions(const Home *home, const char *list, const char *source, const char *typed,
                          GError **error);

// The same for versions that the source is known to have.
GPtrArray *fetch_exactly(const Home *home, const char *list, const char *source,
                         const GPtrArray *versions, GError **error);
// Installs one such version in the midst of other work, whose progress line it leaves alone.
gboolean fetch_one_version(const Home *home, const char *list, const char *source,
                           const char *version, GError **error);
// The version of a library in the release that has this `compiler` of the list `compilers`, by the
// source's own metadata. The caller frees it.
char *fetch_version_in_release(const Home *home, const char *list, const char *source,
                               const char *compilers, const char *compiler, GError **error);
