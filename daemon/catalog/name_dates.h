// Dates in the names of versions. Days are counted as g_date_get_julian() does.
#pragma once

#include "base/common.h"

// The day that a name holds as YYYYMMDD, or with '-', '.' or '_' between the parts; or 0.
guint days_in(const char *name);

guint days_today(void);

// The caller frees the text.
char *days_text(guint day, const char *separator);

// Puts a name for each missing day between dated neighbours: the older one's, as far as its date.
void days_add_missing(GPtrArray *versions);
