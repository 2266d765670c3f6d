// Each view is JSON, which the API gives as it is, and a page drawn from that JSON alone.
#pragma once

#include "web/html.h"

json_t *overview_json(Request *request, GError **error);
void overview_draw(Page *page, const json_t *overview);

json_t *probe_view_json(Request *request, GError **error); // one probe
void probe_view_draw(Page *page, const json_t *view);

// These are on a probe's page.
void explanation_draw(Page *page, const json_t *json);
void isolation_draw(Page *page, const json_t *json);

json_t *cell_view_json(Request *request, GError **error); // one cell
void cell_view_draw(Page *page, const json_t *cell);

json_t *known_view_json(Request *request, GError **error); // the published results
void known_view_draw(Page *page, const json_t *known);
void known_put_never_measured(Page *page, const json_t *known);

json_t *versions_json(Request *request, GError **error);
void versions_draw(Page *page, const json_t *versions);

json_t *version_view_json(Request *request, GError **error); // one version, against another
void version_view_draw(Page *page, const json_t *upgrade);
