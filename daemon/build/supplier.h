// Gives toolkits the libraries that probes turn out to need. Safe on several threads.
#pragma once

#include "base/home.h"
#include "build/build_spec.h"
#include "model/trial.h"

typedef struct Supplier Supplier;

Supplier *supplier_new(const Home *home);
void supplier_free(Supplier *supplier);
const Home *supplier_home(const Supplier *supplier);
// Where to fetch from; NULL is the configured source. Set it before any thread starts.
void supplier_set_source(Supplier *supplier, const char *source);

// The library of a toolkit's release, which stays the supplier's; or NULL. With `error`, one that
// is not here is fetched.
const Install *supplier_library(Supplier *supplier, const Install *toolkit,
                                const Component *library, GError **error);
// The toolkit whose libraries the spec has, or NULL.
const Install *supplier_toolkit_of(const BuildSpec *spec);
// How many libraries it has fetched.
guint supplier_fetches(const Supplier *supplier);

// Gets the library that a trial lacks, and says whether to try again. If not, the trial says why.
// `tried` has the libraries that were got for the earlier attempts, and is added to.
gboolean supplier_provide(Supplier *supplier, const BuildSpec *spec, Trial *trial,
                          GPtrArray *tried);
// The libraries that are here of those that the spec's probe has needed. The caller frees the
// array.
GPtrArray *supplier_needed(Supplier *supplier, const BuildSpec *spec);
