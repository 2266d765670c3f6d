// Standard output: colour and symbols on a terminal, plain ASCII elsewhere.
#pragma once

#include "base/common.h"

typedef enum {
  COLOUR_PLAIN,
  COLOUR_BOLD,
  COLOUR_DIM,
  COLOUR_GREEN,
  COLOUR_RED,
  COLOUR_YELLOW,
  COLOUR_CYAN
} Colour;

gboolean style_unicode(void);
guint style_width(void);

// Prints text with its control characters replaced, then spaces up to `width` columns.
void style_print(Colour colour, guint width, const char *text);

// The same for a formatted line, with a newline after it.
void style_line(Colour colour, const char *format, ...) G_GNUC_PRINTF(2, 3);

guint style_length(const char *text);
