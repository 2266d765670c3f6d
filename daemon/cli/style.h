// Standard output: colour and symbols on a terminal, plain ASCII elsewhere.
#pragma once

#include <glib.h>

typedef enum { INK_PLAIN, INK_BOLD, INK_DIM, INK_GREEN, INK_RED, INK_YELLOW, INK_CYAN } Ink;

gboolean style_unicode(void);
guint style_width(void);

// Prints text with its control characters replaced, then spaces up to `width` columns.
void style_print(Ink ink, guint width, const char *text);

// The same for a formatted line, with a newline after it.
void style_line(Ink ink, const char *format, ...) G_GNUC_PRINTF(2, 3);

guint style_length(const char *text);
