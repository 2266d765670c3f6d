// The store of fetched versions: store/LIST/VERSION. Nothing outside it is ever changed.
#pragma once

#include "base/common.h"
#include "base/home.h"
#include "base/wait.h"

// The directory of a version, or of the whole list when `version` is NULL.
char *store_path(const Home *home, const char *list, const char *version);

// The names of a list's stored versions.
GPtrArray *store_versions(const Home *home, const char *list);

// Marks a stored version as used now, and keeps it from eviction until this process ends. A prefix
// outside the store is left alone.
void store_hold(const Home *home, const char *prefix);

// Lets go of every version that this process holds.
void store_release(void);

// Evicts the least recently used versions that nobody holds, until the store fits `store-mib`.
void store_trim(const Home *home);

// Waits for the sole right to make a version at its `prefix` in the store. Until the lock is
// closed, that directory is neither measured nor evicted.
Lock store_lock_for_install(const char *prefix, GError **error);
