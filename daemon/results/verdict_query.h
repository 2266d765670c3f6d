// Verdicts from stored trials: what every command and page shows. It only reads.
#pragma once

#include "catalog/catalog.h"
#include "db/db.h"
#include "probe/probe.h"
#include "search/verdict.h"

// One variant's verdict along one axis, under one set of conditions.
typedef struct {
  char *probe, *variant, *title, *link, *path, *tags, *workaround;
  gint64 row;    // its id; 0 if it was never stored
  char *content; // of the probe's files
  char *list;    // whose versions it runs along: "nvcc", "nvrtc" or the axis
  Verdict *verdict;
  GPtrArray *cell_counts; // what the verdict borrows from
  char *note;             // anything else that the reader must know, or NULL
} ProbeVerdict;

// Takes `series`, which borrows from `cell_counts`. `bad` is as for verdict_decide().
ProbeVerdict *probe_verdict_new(Db *db, const Row *row, GPtrArray *cell_counts, Series *series,
                                const char *bad);
void probe_verdict_free(ProbeVerdict *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeVerdict, probe_verdict_free)

// Its variant among those of `probe`, or NULL.
const Variant *probe_verdict_variant(const ProbeVerdict *answer, const Probe *probe);

// The verdict of a row under the conditions of `like`, among the versions that `at` (or NULL)
// leaves.
ProbeVerdict *verdict_query_row(Db *db, Catalog *catalog, const Row *row, const char *axis,
                                const Cell *like, json_t *at);

typedef struct {
  const char *probes_dir;
  const char *axis;        // NULL: the axes that the probe uses
  json_t *at;              // see at_option.h; or NULL
  Overrides overrides;     // with none given, those of the last question apply
  gboolean names_only;     // a pick is never taken for a path
  gboolean as_written;     // the last question does not apply, nor what was only swept with --at
  gboolean only_directory; // for verdict_query_all()
} VerdictQuery;

// Loads a probe with `overrides`, or if none is given with those of the last question about it.
// Sets `*axis`, if it is NULL, to that question's. `*note` says what was taken over, or is NULL.
// The caller frees all three.
Probe *verdict_query_load_as_asked(Db *db, const Home *home, const char *path,
                                   const Overrides *overrides, char **axis, char **note,
                                   GError **error);

// The path of the probe picked as NAME[:VARIANT] or by path. A name may also be that of a probe
// that was swept by its path. `*variant` gets the variant or NULL. The caller frees both.
char *verdict_query_find(Db *db, const char *probes_dir, const char *pick, char **variant,
                         GError **error);

// The verdicts of one probe, picked as NAME[:VARIANT] or by path. There is at least one.
// `*unknown` (if given) is set when the error is that there is no such probe, variant or axis.
GPtrArray *verdict_query_probe(Db *db, const Home *home, const VerdictQuery *query,
                               const char *pick, gboolean *unknown, GError **error);

// The verdicts of every probe in the directory, and of those swept by a path that still exists, all
// as they are written. The query's axis is NULL or the driver, and then only the variants that a
// driver can affect are given. Probes that cannot be loaded add a message to `problems`.
GPtrArray *verdict_query_all(Db *db, const Home *home, const VerdictQuery *query,
                             GPtrArray *problems, GError **error);

// The verdicts of the probes that were imported, as they are written.
GPtrArray *verdict_query_imported(Db *db, const Home *home);

// The verdicts of a probe as it is loaded, whatever was last asked of it.
GPtrArray *verdict_query_loaded(Db *db, const Home *home, const VerdictQuery *query,
                                const Probe *probe);

// The same, without those that have no trials.
GPtrArray *verdict_query_plain(Db *db, const Home *home, const VerdictQuery *query,
                               const Probe *probe);

// The verdicts that these cells, which ran under a driver, are part of.
GPtrArray *verdict_query_of_cells(Db *db, const Home *home, const GPtrArray *cells);

gboolean verdict_query_is_conclusive(const GPtrArray *answers);

// {"probe": NAME, "verdicts": [...]}, from the verdicts of one probe.
json_t *verdict_query_json(const GPtrArray *answers);
