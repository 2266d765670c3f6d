#include "model/cell.h"

void row_free(Row *row) {
  if (!row)
    return;
  FREE_ALL(row->probe, row->variant, row->content, row->options, row->title, row->link, row->path,
           row->source, row->toolkits, row->axes, row->inputs, row->tags, row->workaround, row);
}

Cell *cell_new(gint64 row) {
  g_autoptr(json_t) none = json_object();
  return cell_copy(&(Cell){.row = row,
                           .versions = none,
                           .builds = none,
                           .arch = "",
                           .host_compiler = "",
                           .gpu = "",
                           .inputs = ""});
}

Cell *cell_copy(const Cell *cell) {
  return STRUCT_NEW(Cell, .id = cell->id, .row = cell->row,
                    .versions = json_deep_copy(cell->versions),
                    .builds = json_deep_copy(cell->builds), .arch = g_strdup(cell->arch),
                    .host_compiler = g_strdup(cell->host_compiler), .gpu = g_strdup(cell->gpu),
                    .inputs = g_strdup(cell->inputs));
}

void cell_free(Cell *cell) {
  if (!cell)
    return;
  json_decref(cell->versions);
  json_decref(cell->builds);
  FREE_ALL(cell->arch, cell->host_compiler, cell->gpu, cell->inputs, cell);
}

void cell_pin(Cell *cell, const char *axis, const char *version, const char *build) {
  json_object_set_new(cell->versions, axis, json_text(version));
  json_object_set_new(cell->builds, axis, json_text(build));
}

const char *cell_version(const Cell *cell, const char *axis) {
  return json_get_text(cell->versions, axis);
}

// No axis has a name that starts with an underscore.
void cell_set_baseline(Cell *cell, CellBaseline baseline, const char *build) {
  json_object_update_new(cell->builds, json_pack("{ss ss ss sf}", "_baseline_axis", baseline.axis,
                                                 "_baseline", baseline.version, "_baseline_build",
                                                 build, "_slower", baseline.percent));
}

CellBaseline cell_baseline(const Cell *cell) {
  return (CellBaseline){json_get_text(cell->builds, "_baseline_axis"),
                        json_get_text(cell->builds, "_baseline"),
                        json_get_number(cell->builds, "_slower")};
}

const char *axis_version_list(const char *axis, const char *toolkits) {
  if (!strcmp(axis, AXIS_NVRTC))
    return LIST_LIBNVRTC;
  return !strcmp(axis, AXIS_TOOLKIT) ? toolkits : axis;
}
