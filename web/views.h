// Each view is JSON, which the API gives as it is, and a page drawn from that JSON alone.
#pragma once

#include "web/html.h"

json_t *overview_json(Visit *visit, GError **error);
void overview_draw(Page *page, const json_t *overview);

json_t *dossier_json(Visit *visit, GError **error); // one probe
void dossier_draw(Page *page, const json_t *dossier);

void explanation_draw(Page *page, const json_t *explanation); // a part of that page

json_t *attempts_json(Visit *visit, GError **error); // one cell
void attempts_draw(Page *page, const json_t *cell);

json_t *versions_json(Visit *visit, GError **error);
void versions_draw(Page *page, const json_t *versions);

json_t *upgrade_json(Visit *visit, GError **error); // one version, against another
void upgrade_draw(Page *page, const json_t *upgrade);
