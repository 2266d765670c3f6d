// Work spread over threads.
#pragma once

#include <glib.h>

// Holds a GMutex until the end of the block.
#define HOLD(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)

// The cores this process may use.
guint parallel_cores(void);

// Calls `work(item, data)` for every item, on up to `threads` threads, starting them in order.
// Returns when all have ended. Items not yet started are dropped once a stop is requested.
void parallel_each(const GPtrArray *items, guint threads, GFunc work, gpointer data);

// The same for work that can fail, after which only the first `threads` items still start. The
// error is that of the earliest item that failed, or says that a stop was requested.
typedef gboolean (*ParallelWork)(gpointer item, gpointer data, GError **error);
gboolean parallel_try(const GPtrArray *items, guint threads, ParallelWork work, gpointer data,
                      GError **error);
