// Waits that end early when a stop is requested.
#pragma once

#include <glib.h>
#include <unistd.h>

// Sleeps, and says whether to go on.
gboolean wait_for(gint64 milliseconds);

// Takes the exclusive lock on an open file, once whoever has it lets go. `path` is for messages.
gboolean wait_for_lock(int fd, const char *path, GError **error);

// A descriptor that holds a lock until the end of its block, or -1.
typedef int Lock;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Lock, close, -1)

// The same for the file at `path`, which is made if need be.
Lock wait_for_file(const char *path, GError **error);
