// Verdicts from stored trials: what every command and page shows. It only reads.
#pragma once

#include "catalog/catalog.h"
#include "db/db.h"
#include "probe/probe.h"
#include "search/verdict.h"

// One variant's verdict along one axis, under one set of conditions.
typedef struct {
  char *probe, *variant, *title, *link;
  char *content; // of the probe's files
  char *list;    // whose versions it runs along: "nvcc", "nvrtc" or the axis
  Verdict *verdict;
  GPtrArray *records; // what the verdict borrows from
  char *note;         // anything else that the reader must know, or NULL
} Entry;

// Takes `series`, which borrows from `records`. `bad` is as for verdict_decide().
Entry *entry_new(const Row *row, GPtrArray *records, Series *series, const char *bad);
void entry_free(Entry *entry);

// The entry of a row under the conditions of `like`.
Entry *board_entry(Db *db, Catalog *catalog, const Row *row, const char *axis, const Cell *like);

typedef struct {
  const char *probes_dir;
  const char *axis;    // NULL: the axes that the probe uses
  char *const *at;     // AXIS=VERSION, NULL-terminated; or NULL
  Overrides overrides; // with neither set, those of the latest sweep apply
  gboolean names_only; // a pick is never taken for a path
} BoardQuery;

// The entries of one probe, picked as NAME[:VARIANT] or by path. There is at least one.
// `*unknown` (if given) is set when the error is that there is no such probe, variant or axis.
GPtrArray *board_probe(Db *db, const Home *home, const BoardQuery *query, const char *pick,
                       gboolean *unknown, GError **error);

// The entries of every probe in the directory, and of those swept by a path that still exists.
// Probes that cannot be loaded add a message to `problems`.
GPtrArray *board_all(Db *db, const Home *home, const char *probes_dir, GPtrArray *problems,
                     GError **error);

// The same along the driver axis, for the variants that a driver can affect.
GPtrArray *board_drivers(Db *db, const Home *home, const char *probes_dir, GPtrArray *problems,
                         GError **error);

// The entries of a probe as it is loaded, whatever --flags or --symptom it was last swept with.
GPtrArray *board_plain(Db *db, const Home *home, const BoardQuery *query, const Probe *probe);

gboolean board_is_conclusive(const GPtrArray *entries);

// {"probe": NAME, "verdicts": [...]}, from the entries of one probe.
json_t *board_json(const GPtrArray *entries);
