// The site as files: the front page, and everything that it leads to.
#pragma once

#include "web/request.h"

// Gives the number of files, or 0 with the error set.
guint static_export_write(const Website *site, const char *dir, GError **error);
