#include "base/progress.h"

#include "base/activity.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LIVE_US = 50000, PLAIN_US = 10000000, BAR = 20 };

static GMutex lock;
static struct {
  const char *phase; // NULL between phases
  guint done, total;
  gint64 started, shown;
} state;

static gboolean live(void) { return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb"); }

static void erase(void) {
  if (state.phase && live())
    fputs("\r\033[K", stderr);
}

static void show(const char *what) {
  const gint64 now = g_get_monotonic_time();
  state.shown = now;
  if (!live()) {
    fprintf(stderr, "%s: %u of %u\n", state.phase, state.done, state.total);
    return;
  }
  g_autoptr(GString) line = g_string_new(state.phase);
  g_string_append_c(line, ' ');
  for (guint i = 0; i < BAR; i++)
    g_string_append(line, (guint64)i * state.total < (guint64)state.done * BAR ? "━" : "┄");
  g_autofree char *plain = text_printable(what);
  g_string_append_printf(line, " %u/%u  %d s  %s", state.done, state.total,
                         (int)((now - state.started) / G_USEC_PER_SEC), plain);
  struct winsize size = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  const glong room = size.ws_col ? size.ws_col - 1 : 79;
  g_autofree char *fitted = g_utf8_substring(line->str, 0, MIN(room, g_utf8_strlen(line->str, -1)));
  fprintf(stderr, "\r%s\033[K", fitted);
}

void progress_begin(const char *phase, guint total) {
  HOLD(&lock);
  state.phase = total ? phase : NULL;
  state.done = 0;
  state.total = total;
  state.started = g_get_monotonic_time();
  state.shown = live() ? 0 : state.started;
  if (total) {
    activity_set("done", json_integer(0), FALSE);
    activity_set("total", json_integer(total), FALSE);
    activity_set("phase", json_text(phase), TRUE);
  }
}

void progress_step(const char *what, guint finished) {
  HOLD(&lock);
  state.done += finished;
  activity_set("done", json_integer(state.done), FALSE);
  // What starts may run for minutes, so it is always shown; what ends can come in thousands.
  const gint64 live_pause = finished ? LIVE_US : 0;
  const gint64 pause = live() ? live_pause : PLAIN_US;
  if (state.phase && g_get_monotonic_time() - state.shown >= pause)
    show(what);
}

void progress_end(void) {
  HOLD(&lock);
  erase();
  state.phase = NULL;
}

void progress_say(const char *format, ...) {
  g_autofree char *text = FORMATTED(format);
  g_autofree char *plain = text_printable(text);
  HOLD(&lock);
  erase();
  fprintf(stderr, "%s\n", plain);
  if (state.phase && live())
    show("");
}
