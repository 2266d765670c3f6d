#include "cli/style.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FILE_WIDTH = 130 };

static gboolean terminal(void) {
  return isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb");
}

static gboolean is_set(const char *name) { return g_getenv(name) && *g_getenv(name); }

gboolean style_unicode(void) {
  const char *locale = g_getenv(is_set("LC_ALL")     ? "LC_ALL"
                                : is_set("LC_CTYPE") ? "LC_CTYPE"
                                                     : "LANG");
  return terminal() && locale && text_matches("(?i)utf-?8", locale);
}

guint style_width(void) {
  struct winsize size = {0};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : FILE_WIDTH;
}

guint style_length(const char *text) { return (guint)g_utf8_strlen(text, -1); }

void style_print(Colour colour, guint width, const char *text) {
  static const char *const codes[] = {
      [COLOUR_BOLD] = "1",   [COLOUR_DIM] = "2",     [COLOUR_GREEN] = "32",
      [COLOUR_RED] = "1;31", [COLOUR_YELLOW] = "33", [COLOUR_CYAN] = "36"};
  g_autofree char *plain = text_printable(text);
  if (colour != COLOUR_PLAIN && terminal() && !is_set("NO_COLOR"))
    printf("\033[%sm%s\033[0m", codes[colour], plain);
  else
    fputs(plain, stdout);
  printf("%*s", (int)(MAX(width, style_length(plain)) - style_length(plain)), "");
}

void style_line(Colour colour, const char *format, ...) {
  g_autofree char *text = FORMATTED(format);
  style_print(colour, 0, text);
  putchar('\n');
}
