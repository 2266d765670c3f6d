// The probes directory, and the probes that a command line picks.
#pragma once

#include "probe/probe.h"

typedef struct {
  GPtrArray *probes;   // Probe, each with only the variants that were picked
  GPtrArray *problems; // a message for each probe that could not be loaded
} Corpus;

// Loads the probes that `picks` (NULL-terminated; NULL for all) name. A malformed probe is one of
// the problems; a pick that names nothing is an error.
Corpus *corpus_load(const char *dir, char *const *picks, const Overrides *overrides,
                    GError **error);
void corpus_free(Corpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Corpus, corpus_free)

// A message for each file below `dir` that is neither a probe, nor a probe's helper, nor hidden,
// litter or documentation. One that looks meant as a probe is among a corpus's problems instead.
GPtrArray *corpus_left_out(const char *dir);

// The path of the probe called `name` in `dir`, or NULL. The caller frees it.
char *corpus_find(const char *dir, const char *name);

// Splits NAME[:VARIANT] or PATH[:VARIANT], and gives the probe's path, or NULL if there is none.
// `*target` gets the part before the variant, and `*variant` the variant or NULL.
// With `names_only`, nothing outside `dir` is looked at.
char *corpus_resolve(const char *dir, const char *pick, gboolean names_only, char **target,
                     char **variant);

// Sets the error for a name that is no probe, with the nearest that is.
gboolean corpus_unknown(const char *dir, const char *name, GError **error);

// If it has none called `name`, the error lists those that it has.
gboolean corpus_has_variant(const Probe *probe, const char *name, GError **error);

// Drops every variant but the one called `name`.
gboolean corpus_pick_variant(Probe *probe, const char *name, GError **error);

// The directory of the corpus that was installed with the program, or NULL. The caller frees it.
char *corpus_installed(void);
