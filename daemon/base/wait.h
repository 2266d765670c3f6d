// Waiting without going deaf to Ctrl-C.
#pragma once

#include <glib.h>

// Sleeps, and says whether to go on.
gboolean wait_for(gint64 milliseconds);

// Takes the exclusive lock on an open file, once whoever has it lets go. `path` is for messages.
gboolean wait_for_lock(int fd, const char *path, GError **error);
