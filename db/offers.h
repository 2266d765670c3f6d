// The versions that a source has offered before, so that a run can tell which are new.
#pragma once

#include "db/db.h"

GPtrArray *offers_seen(Db *db, const char *list);
void offers_note(Db *db, const char *list, const char *version);
