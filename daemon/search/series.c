// Groups a row's cells into series that may be compared.
//
// Within a series only one axis varies: every cell has the same target, host compiler and versions
// on the other axes, and every cell that ran has the same GPU model and driver. Each version counts
// by one build of it. Versions that were tried only under other conditions are kept apart, in
// `elsewhere`, where they can raise a doubt but cannot form a boundary.
#include "search/series.h"

#include "model/machine.h"
#include "model/version.h"

enum { DRIVER_IN_USE_DAYS = 30 };

static void version_counts_free(VersionCounts *version_counts) {
  UNREF_LISTS(version_counts->cells, version_counts->tallies);
  g_free(version_counts);
}

void series_free(Series *series) {
  if (!series)
    return;
  order_unref(series->order);
  json_decref(series->conditions);
  UNREF_LISTS(series->versions, series->elsewhere);
  FREE_ALL(series->baseline, series->axis, series);
}

static gboolean same_pin(const Cell *a, const Cell *b, const char *axis) {
  return !strcmp(cell_version(a, axis), cell_version(b, axis)) &&
         !strcmp(json_get_text(a->builds, axis), json_get_text(b->builds, axis));
}

// Whether `b` has each of `a`'s versions, the driver and `axis` aside.
static gboolean pins_within(const Cell *a, const Cell *b, const char *axis) {
  FOR_MEMBER (name, unused, a->builds) {
    if (strcmp(name, axis) != 0 && strcmp(name, AXIS_DRIVER) != 0 && !same_pin(a, b, name))
      return FALSE;
  }
  return TRUE;
}

static gboolean same_machine(const Cell *a, const Cell *b, const char *axis) {
  return !strcmp(a->gpu, b->gpu) && (!strcmp(axis, AXIS_DRIVER) || same_pin(a, b, AXIS_DRIVER));
}

// What was only compiled holds on any machine.
static gboolean never_ran(const CellCounts *counted) {
  FOR_EACH (Tally, tally, counted->tallies)
    if (tally->stage == STAGE_RUN && tally->outcome != OUTCOME_WAITING)
      return FALSE;
  return !*counted->cell->gpu;
}

static gboolean comparable(const CellCounts *counted, const Cell *like, const char *axis) {
  const Cell *cell = counted->cell;
  return !strcmp(cell->arch, like->arch) && !strcmp(cell->host_compiler, like->host_compiler) &&
         pins_within(cell, like, axis) && pins_within(like, cell, axis) &&
         (same_machine(cell, like, axis) || never_ran(counted));
}

static gboolean only_errors(const CellCounts *counted) {
  FOR_EACH (Tally, tally, counted->tallies)
    if (tally->outcome != OUTCOME_ERROR)
      return FALSE;
  return TRUE;
}

// A compat driver that this machine cannot use must not hide what the same version did as a
// machine's own driver.
static gboolean has_no_result(const CellCounts *counted, const char *axis) {
  if (strcmp(axis, AXIS_DRIVER) != 0 || !machine_used_compat(counted->cell))
    return only_errors(counted);
  FOR_EACH (Tally, tally, counted->tallies)
    if (outcome_is_evidence(tally->outcome))
      return FALSE;
  return TRUE;
}

// By version, and within a version the one that stands first: the latest that got anywhere.
static int by_version(gconstpointer a, gconstpointer b, gpointer data) {
  const Series *series = data;
  const char *axis = series->axis;
  const CellCounts *x = *(CellCounts *const *)a, *y = *(CellCounts *const *)b;
  const int order =
      order_compare(series->order, cell_version(x->cell, axis), cell_version(y->cell, axis));
  if (order || has_no_result(x, axis) != has_no_result(y, axis))
    return order ? order : has_no_result(x, axis) - has_no_result(y, axis);
  return (x->seen < y->seen) - (x->seen > y->seen);
}

// That a machine without a GPU skipped a version takes nothing from what a GPU has shown.
static void drop_skips_for_gpu(VersionCounts *version_counts) {
  gboolean has_run = FALSE;
  FOR_EACH (Tally, tally, version_counts->tallies)
    has_run |= tally->stage == STAGE_RUN && tally->outcome != OUTCOME_WAITING;
  for (guint i = has_run ? version_counts->tallies->len : 0; i-- > 0;) {
    const Tally *tally = version_counts->tallies->pdata[i];
    if (tally->stage == STAGE_COMPILE && !strcmp(tally->reason, SKIPPED_WITHOUT_GPU))
      g_ptr_array_remove_index(version_counts->tallies, i);
  }
}

// Sums the cells of each version. Those of an earlier build of it, or with other inputs, are left
// out.
static GPtrArray *counts_by_version(GPtrArray *counted_cells, Series *series) {
  const char *axis = series->axis;
  g_ptr_array_sort_with_data(counted_cells, by_version, series);
  GPtrArray *points = LIST_OF(version_counts_free);
  const Cell *current_build = NULL;
  VersionCounts *version_counts = NULL;
  FOR_EACH (CellCounts, counted, counted_cells) {
    const Cell *cell = counted->cell;
    if (!version_counts || strcmp(version_counts->version, cell_version(cell, axis)) != 0) {
      current_build = cell;
      version_counts = STRUCT_NEW(VersionCounts, .version = cell_version(cell, axis),
                                  .cells = g_ptr_array_new(), .tallies = g_ptr_array_new());
      g_ptr_array_add(points, version_counts);
    }
    if (same_pin(cell, current_build, axis) &&
        (!strcmp(cell->inputs, current_build->inputs) || only_errors(counted))) {
      g_ptr_array_add(version_counts->cells, counted->cell);
      series->lacks_order |= counted->origin == CELL_IMPORTED_UNORDERED &&
                             !order_has(series->order, version_counts->version);
      version_counts->limit = counted->limit;
      stats_add(&version_counts->measured, &counted->measured);
      stats_add(&version_counts->upper, &counted->upper);
      g_ptr_array_extend(version_counts->tallies, counted->tallies, NULL, NULL);
    }
  }
  FOR_EACH (VersionCounts, each, points)
    drop_skips_for_gpu(each);
  return points;
}

static json_t *conditions_of(const Cell *like, const char *axis) {
  json_t *conditions = json_deep_copy(like->versions);
  json_object_del(conditions, axis);
  const char *const fixed[][2] = {
      {"gpu", like->gpu}, {"arch", like->arch}, {"host_compiler", like->host_compiler}};
  for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
    json_object_set_new(conditions, fixed[i][0], json_text(*fixed[i][1] ? fixed[i][1] : NULL));
  if (!json_object_get(conditions, AXIS_DRIVER) && strcmp(axis, AXIS_DRIVER) != 0)
    json_object_set_new(conditions, AXIS_DRIVER, json_null());
  return conditions;
}

static gboolean lies_on(const CellCounts *counted, const char *axis) {
  const char *timed_along = cell_baseline(counted->cell).axis;
  return *cell_version(counted->cell, axis) && counted->tallies->len &&
         (!*timed_along || !strcmp(timed_along, axis));
}

// Along any other axis, a trial under a compat driver is not part of the system's series.
static gboolean is_aside(const Cell *cell, const char *axis) {
  return strcmp(axis, AXIS_DRIVER) != 0 && machine_used_compat(cell);
}

Series *series_under(const GPtrArray *counted_cells, const char *axis, Order *order,
                     const Cell *like) {
  g_autoptr(GPtrArray) ours = g_ptr_array_new();
  g_autoptr(GPtrArray) others = g_ptr_array_new();
  g_autoptr(GHashTable) versions = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH (CellCounts, counted, counted_cells) {
    if (lies_on(counted, axis) && comparable(counted, like, axis)) {
      g_ptr_array_add(ours, counted);
      g_hash_table_add(versions, (gpointer)cell_version(counted->cell, axis));
    }
  }
  FOR_EACH (CellCounts, counted, counted_cells)
    if (lies_on(counted, axis) &&
        !g_hash_table_contains(versions, cell_version(counted->cell, axis)) &&
        (!is_aside(counted->cell, axis) || is_aside(like, axis)) &&
        !strcmp(cell_baseline(counted->cell).version, cell_baseline(like).version))
      g_ptr_array_add(others, counted);
  Series *series = STRUCT_NEW(Series, .axis = g_strdup(axis), .order = order_ref(order),
                              .conditions = conditions_of(like, axis));
  const CellBaseline baseline = cell_baseline(like);
  series->baseline = *baseline.version ? g_strdup(baseline.version) : NULL;
  series->percent = baseline.percent;
  series->versions = counts_by_version(ours, series);
  series->elsewhere = counts_by_version(others, series);
  return series;
}

// A cell, with the text that breaks a tie in recency.
typedef struct {
  CellCounts *counted;
  gint64 usual; // 0 unless sweeps with no --at come first
  guint along;  // how many cells that sweep made along the axis, with the others fixed
  char *versions;
} Ranking;

// The system's driver first, then the newest. The rest only makes the order independent of how the
// cells were stored.
static int by_recency(gconstpointer a, gconstpointer b, gpointer axis) {
  const Ranking *first = a, *second = b;
  const CellCounts *x = first->counted, *y = second->counted;
  if (is_aside(x->cell, axis) != is_aside(y->cell, axis))
    return is_aside(x->cell, axis) - is_aside(y->cell, axis);
  if (first->usual != second->usual)
    return first->usual < second->usual ? 1 : -1;
  if (first->along != second->along)
    return first->along < second->along ? 1 : -1;
  if (x->seen != y->seen)
    return x->seen < y->seen ? 1 : -1;
  const int order = version_compare(second->versions, first->versions);
  return order ? order : strcmp(x->cell->gpu, y->cell->gpu);
}

// Names a cell's last sweep with no --at, and its versions on the other axes. NULL if it has no
// such sweep or axis. The caller frees it.
static char *usual_line_of(const CellCounts *counted, const char *axis) {
  const json_t *versions = counted->cell->versions;
  if (!counted->usual || json_object_size(versions) < 2)
    return NULL;
  g_autoptr(json_t) others = json_copy(counted->cell->versions);
  json_object_del(others, axis);
  json_object_del(others, AXIS_DRIVER);
  g_autofree char *conditions = json_object_size(others) ? json_line(others) : NULL;
  return conditions ? g_strdup_printf("%" G_GINT64_FORMAT " %s", counted->usual, conditions) : NULL;
}

// A sweep of two axes also leaves series of one version on each. Sweeping one of those again with
// --at must not put it before the line that the sweep chose.
static void count_along(GArray *rankings, const char *axis) {
  g_autoptr(json_t) counts = json_object();
  g_autoptr(GPtrArray) lines = list_new();
  for (guint i = 0; i < rankings->len; i++) {
    char *line = usual_line_of(g_array_index(rankings, Ranking, i).counted, axis);
    g_ptr_array_add(lines, line);
    if (line)
      json_count(counts, line, 1);
  }
  for (guint i = 0; i < rankings->len; i++)
    if (lines->pdata[i])
      g_array_index(rankings, Ranking, i).along = (guint)json_get_integer(counts, lines->pdata[i]);
}

// Cells that differ only on `axis` stand for the same series, so their order does not matter.
static char *other_versions(const Cell *cell, const char *axis) {
  GString *text = g_string_new("");
  FOR_MEMBER (name, version, cell->versions)
    if (strcmp(name, axis) != 0)
      g_string_append_printf(text, "%s ", json_string_value(version));
  return g_string_free(text, FALSE);
}

static void sort_by_recency(GPtrArray *counted_cells, const char *axis, gboolean usual_first) {
  g_autoptr(GArray) rankings = g_array_sized_new(FALSE, FALSE, sizeof(Ranking), counted_cells->len);
  FOR_EACH (CellCounts, counted, counted_cells)
    g_array_append_vals(rankings,
                        &(Ranking){counted, usual_first ? counted->usual : 0, 0,
                                   other_versions(counted->cell, axis)},
                        1);
  if (usual_first)
    count_along(rankings, axis);
  g_array_sort_with_data(rankings, by_recency, (gpointer)axis);
  for (guint i = 0; i < counted_cells->len; i++) {
    const Ranking *ranking = &g_array_index(rankings, Ranking, i);
    counted_cells->pdata[i] = ranking->counted;
    g_free(ranking->versions);
  }
}

static gboolean same_target(const Cell *a, const Cell *b) {
  return !strcmp(a->gpu, b->gpu) && !strcmp(a->arch, b->arch);
}

// A sweep of another axis leaves series of one version on this one, so a longer series is
// preferred, if it has the latest driver and host compiler.
static Series *best_series(const GPtrArray *counted_cells, const GPtrArray *ranked,
                           const char *axis, Order *order, const Cell *latest) {
  Series *first = series_under(counted_cells, axis, order, latest);
  FOR_EACH (CellCounts, counted, ranked) {
    const Cell *cell = counted->cell;
    if (first->versions->len > 1)
      break;
    if (!same_target(cell, latest) || !same_machine(cell, latest, axis) ||
        strcmp(cell->host_compiler, latest->host_compiler) != 0 || pins_within(cell, latest, axis))
      continue;
    g_autoptr(Series) other = series_under(counted_cells, axis, order, cell);
    if (other->versions->len > 1) {
      series_free(first);
      first = g_steal_pointer(&other);
    }
  }
  return first;
}

static gboolean same_driver(const Cell *a, const Cell *b) {
  return !strcmp(a->gpu, b->gpu) &&
         !strcmp(cell_version(a, AXIS_DRIVER), cell_version(b, AXIS_DRIVER));
}

// Whether `machine` has run the row since `run` under another driver of the same GPU model. What
// ran without a GPU is overtaken by any driver.
static gboolean has_moved_on(const GPtrArray *counted_cells, const Cell *old, const char *machine,
                             gint64 run) {
  FOR_EACH (CellCounts, counted, counted_cells) {
    const Cell *cell = counted->cell;
    if (!same_driver(cell, old) && !machine_used_compat(cell) &&
        (!*old->gpu || !strcmp(cell->gpu, old->gpu)) &&
        json_get_integer(counted->machines, machine) > run)
      return TRUE;
  }
  return FALSE;
}

// A driver is in use while it is the last that some machine ran the row under. A machine that has
// been silent for a month, while others were not, is taken to be gone.
static gboolean is_in_use(const GPtrArray *counted_cells, const Cell *like) {
  gint64 newest = 0;
  FOR_EACH (CellCounts, counted, counted_cells)
    newest = MAX(newest, counted->seen);
  FOR_EACH (CellCounts, counted, counted_cells) {
    FOR_MEMBER (machine, run, same_driver(counted->cell, like) ? counted->machines : NULL) {
      if (newest - json_integer_value(run) < DRIVER_IN_USE_DAYS * G_TIME_SPAN_DAY &&
          !has_moved_on(counted_cells, like, machine, json_integer_value(run)))
        return TRUE;
    }
  }
  return FALSE;
}

static gboolean has_same_target(const GPtrArray *cells, const Cell *cell) {
  FOR_EACH (Cell, other, cells)
    if (same_target(other, cell))
      return TRUE;
  return FALSE;
}

// For each GPU model, target and driver, its first cell among `ranked`.
static GPtrArray *first_of_each_driver(const GPtrArray *ranked, const char *axis) {
  GPtrArray *firsts = g_ptr_array_new();
  const gboolean along_driver = !strcmp(axis, AXIS_DRIVER);
  FOR_EACH (CellCounts, counted, ranked) {
    gboolean known = FALSE;
    FOR_EACH (Cell, first, firsts)
      known |= same_target(first, counted->cell) &&
               (along_driver || is_aside(counted->cell, axis) || same_driver(first, counted->cell));
    if (!known)
      g_ptr_array_add(firsts, counted->cell);
  }
  return firsts;
}

// The drivers that are in use; and for a GPU model and target that has none, its latest.
static GPtrArray *current_conditions(const GPtrArray *counted_cells, const GPtrArray *ranked,
                                     const char *axis, gboolean any_gpu) {
  g_autoptr(GPtrArray) firsts = first_of_each_driver(ranked, axis);
  g_autoptr(GPtrArray) in_use = g_ptr_array_new();
  FOR_EACH (Cell, cell, firsts)
    if (firsts->len > 1 && is_in_use(counted_cells, cell))
      g_ptr_array_add(in_use, cell);
  GPtrArray *current = g_ptr_array_new();
  FOR_EACH (Cell, cell, firsts) {
    const gboolean is_the_only_choice = (*cell->gpu || !any_gpu) &&
                                        !has_same_target(in_use, cell) &&
                                        !has_same_target(current, cell);
    if (is_the_only_choice || g_ptr_array_find(in_use, cell, NULL))
      g_ptr_array_add(current, cell);
  }
  return current;
}

static gboolean has_host_compiler(const GPtrArray *cells, const Cell *cell) {
  FOR_EACH (Cell, other, cells)
    if (same_target(other, cell) && !strcmp(other->host_compiler, cell->host_compiler))
      return TRUE;
  return FALSE;
}

// In one home, a new host compiler takes the place of the old. Machines that import into one home
// may each have their own, and then none may hide what another shows.
static void add_other_host_compilers(GPtrArray *current, const GPtrArray *ranked) {
  gboolean any_imported = FALSE, has_own = FALSE;
  gint64 newest = 0;
  FOR_EACH (CellCounts, counted, ranked) {
    any_imported |= counted->origin != CELL_OWN;
    newest = MAX(newest, counted->seen);
  }
  FOR_EACH (CellCounts, counted, ranked) {
    const gboolean is_replaced = counted->origin == CELL_OWN && has_own;
    has_own |= counted->origin == CELL_OWN;
    if (any_imported && !is_replaced &&
        newest - counted->seen < DRIVER_IN_USE_DAYS * G_TIME_SPAN_DAY &&
        has_same_target(current, counted->cell) && !has_host_compiler(current, counted->cell))
      g_ptr_array_add(current, counted->cell);
  }
}

GPtrArray *series_current(const GPtrArray *counted_cells, const char *axis, Order *order,
                          gboolean usual_first) {
  gboolean any_gpu = FALSE;
  FOR_EACH (CellCounts, counted, counted_cells)
    any_gpu |= lies_on(counted, axis) && *counted->cell->gpu;

  // Once a row has run on a GPU, the cells that were only compiled serve those series.
  g_autoptr(GPtrArray) ranked = g_ptr_array_new();
  FOR_EACH (CellCounts, counted, counted_cells)
    if (lies_on(counted, axis) && (!any_gpu || !never_ran(counted)))
      g_ptr_array_add(ranked, counted);
  sort_by_recency(ranked, axis, usual_first);

  GPtrArray *all = LIST_OF(series_free);
  g_autoptr(GPtrArray) fixed = current_conditions(counted_cells, ranked, axis, any_gpu);
  add_other_host_compilers(fixed, ranked);
  FOR_EACH (Cell, like, fixed)
    g_ptr_array_add(all, best_series(counted_cells, ranked, axis, order, like));
  return all;
}
