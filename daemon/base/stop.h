// SIGINT, SIGTERM and SIGHUP. They only raise a flag; work then unwinds, ending its children as it
// goes.
#pragma once

#include <glib.h>

void stop_on_signals(void);

// The signal that asked us to stop, or 0.
int stop_requested(void);

// Becomes readable once a stop is requested. -1 before stop_on_signals().
int stop_fd(void);

// If a stop was requested, ends the process by that signal, as a calling shell expects.
void stop_finish(void);
