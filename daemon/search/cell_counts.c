#include "search/cell_counts.h"

int moment_compare(Moment a, Moment b) {
  if (a.run != b.run)
    return a.run < b.run ? -1 : 1;
  return (a.at > b.at) - (a.at < b.at);
}

gboolean tally_is_later(const Tally *a, const Tally *b) {
  return moment_compare(a->last, b->last) > 0;
}

static void tally_free(Tally *tally) { FREE_ALL(tally->signature, tally->reason, tally); }

CellCounts *cell_counts_new(Cell *cell, gint64 seen) {
  return STRUCT_NEW(CellCounts, .cell = cell, .seen = seen, .tallies = LIST_OF(tally_free));
}

void cell_counts_free(CellCounts *counted) {
  cell_free(counted->cell);
  json_decref(counted->machines);
  g_ptr_array_unref(counted->tallies);
  FREE_ALL(counted->limit, counted);
}

void cell_counts_add(CellCounts *counted, const Tally *tally) {
  Tally *copy = g_memdup2(tally, sizeof *tally);
  copy->cell = counted->cell->id;
  copy->signature = g_strdup(tally->signature ? tally->signature : "");
  copy->reason = g_strdup(tally->reason ? tally->reason : "");
  g_ptr_array_add(counted->tallies, copy);
}

static gboolean stands_before(const Tally *tally, const Tally *other) {
  if (tally->last.run == other->last.run && tally->outcome != other->outcome)
    return outcome_outranks(tally->outcome, other->outcome);
  return tally_is_later(tally, other);
}

const Tally *tallies_latest(const GPtrArray *tallies) {
  gboolean has_run = FALSE;
  FOR_EACH (Tally, tally, tallies)
    has_run |= tally->stage == STAGE_RUN && tally->outcome != OUTCOME_WAITING;
  const Tally *latest = NULL;
  FOR_EACH (Tally, tally, tallies) {
    if (has_run && tally->outcome == OUTCOME_WAITING)
      continue;
    if (!latest || stands_before(tally, latest))
      latest = tally;
  }
  return latest;
}

void cell_counts_stamp_latest(const GPtrArray *counted_cells, Cell *like) {
  const CellCounts *latest = NULL;
  FOR_EACH (CellCounts, counted, counted_cells)
    if (*counted->cell->gpu && !strcmp(counted->cell->arch, like->arch) &&
        (!latest || counted->seen > latest->seen))
      latest = counted;
  if (!latest)
    return;
  trial_set_text(&like->gpu, latest->cell->gpu);
  cell_pin(like, AXIS_DRIVER, cell_version(latest->cell, AXIS_DRIVER),
           json_get_text(latest->cell->builds, AXIS_DRIVER));
}
