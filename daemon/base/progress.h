// Progress on standard error: one live line on a terminal, an occasional plain line elsewhere.
// Safe on several threads.
#pragma once

#include <glib.h>

void progress_begin(const char *phase, guint total);

// Names what is being worked on, and counts `finished` more items as done.
void progress_step(const char *what, guint finished);
void progress_end(void);

// Prints a line that stays, above the live one.
void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
