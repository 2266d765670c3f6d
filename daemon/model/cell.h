// A row is one variant of a probe as its files stood. A cell is a row under one set of conditions.
#pragma once

#include "base/common.h"

#define AXIS_TOOLKIT "toolkit"
#define AXIS_DRIVER "driver"
#define AXIS_CCCL "cccl"
#define AXIS_PTXAS "ptxas"
#define AXIS_HOST_COMPILER "host-compiler"
#define AXIS_ARCH "arch"
// NVRTC as one library of a toolkit. The list "nvrtc" has whole toolkits, for kernel probes.
#define AXIS_NVRTC "nvrtc"
#define LIST_LIBNVRTC "libnvrtc"

// Ends the probe's name in the rows of its experiments. No probe can have a slash in its name.
#define ROW_EXPERIMENT "/explain"

typedef struct {
  gint64 id;
  char *probe, *variant;
  char *content; // digest of the probe's files
  char *options; // --flags and --symptom, as they would be typed
  char *title, *link, *path, *source;
  char *toolkits; // which list its toolkit versions come from: "nvcc" or "nvrtc"
  char *axes;     // separated by spaces
  char *tags;     // likewise
  char *workaround;
  gboolean has_symptom;
  char *inputs; // for its cells, if only running shows what it reads (see db/inputs.h); or NULL
} Row;

void row_free(Row *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Row, row_free)

// Text members are never NULL; "" means none.
typedef struct {
  gint64 id, row;
  json_t *versions; // axis -> the version's name
  json_t *builds;   // axis -> digest of what that name stood for
  char *arch, *host_compiler, *gpu;
  char *inputs; // digest of the user's other files that the compile read
} Cell;

// Where a cell first came from. With the last, the names of its versions do not tell their order.
typedef enum { CELL_OWN, CELL_IMPORTED, CELL_IMPORTED_UNORDERED } CellOrigin;

Cell *cell_new(gint64 row);
Cell *cell_copy(const Cell *cell);
void cell_free(Cell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cell, cell_free)

void cell_pin(Cell *cell, const char *axis, const char *version, const char *build);

// The cell's version on an axis, or "".
const char *cell_version(const Cell *cell, const char *axis);

// What a timed cell is compared with. It is kept among the builds, so that only cells with one
// baseline form a series.
typedef struct {
  const char *axis, *version; // "" if the cell is not timed
  double percent;
} CellBaseline;

void cell_set_baseline(Cell *cell, CellBaseline baseline, const char *build);
CellBaseline cell_baseline(const Cell *cell);

// The list that an axis's versions come from, for a row whose toolkit list is `toolkits`.
const char *axis_version_list(const char *axis, const char *toolkits);
