#include "cli/matrix.h"

#include "results/matrix.h"
#include "search/verdict_text.h"

#include <stdio.h>

enum { GUTTER = 1, MARK_WIDTH = 3, STATUS_WIDTH = 13 };

static const Colour mark_colours[MARKS] = {
    [MARK_PASS] = COLOUR_GREEN,       [MARK_FAIL] = COLOUR_RED,      [MARK_FLAKY] = COLOUR_YELLOW,
    [MARK_DIFFERENT] = COLOUR_YELLOW, [MARK_SKIP] = COLOUR_DIM,      [MARK_ERROR] = COLOUR_YELLOW,
    [MARK_WAITING] = COLOUR_DIM,      [MARK_CHANGED] = COLOUR_YELLOW};

typedef struct {
  guint label, column; // widths
  gboolean stacked;    // each version's last part goes on a second line
  guint used;          // the marks drawn so far, as bits; bit MARKS is for "first bad"
} Layout;

static Colour status_colour(Status status) {
  static const Colour colours[] = {
      [STATUS_GOOD] = COLOUR_GREEN,     [STATUS_BAD] = COLOUR_YELLOW,
      [STATUS_REGRESSED] = COLOUR_RED,  [STATUS_FIXED] = COLOUR_CYAN,
      [STATUS_CHANGED] = COLOUR_YELLOW, [STATUS_INCONCLUSIVE] = COLOUR_DIM};
  return colours[status];
}

static const char *symbol_of(const Mark *mark) {
  return style_unicode() ? mark->symbol : mark->ascii;
}

static char *heading(const char *version, gboolean stacked, int line) {
  const char *dot = stacked ? strrchr(version, '.') : NULL;
  if (line)
    return g_strdup(dot ? dot : "");
  return dot ? g_strndup(version, (gsize)(dot - version)) : g_strdup(version);
}

static guint column_width(const Table *table, gboolean stacked) {
  guint width = MARK_WIDTH;
  FOR_EACH (char, version, table->versions) {
    for (int line = 0; line < 2; line++) {
      g_autofree char *text = heading(version, stacked, line);
      width = MAX(width, style_length(text));
    }
  }
  return width + GUTTER;
}

static void print_mark(Layout *layout, const Verdict *verdict, const char *version, gboolean last) {
  const VersionResult *result = verdict_result(verdict, version);
  const Mark *mark = result ? matrix_mark(result) : NULL;
  const gboolean first_bad = matrix_is_first_bad(verdict, version);
  const int indent = (int)(layout->column - GUTTER - MARK_WIDTH + 1) / 2;
  g_autofree char *text =
      g_strdup_printf(first_bad ? "%*s[%s]" : "%*s %s", indent, "", mark ? symbol_of(mark) : "");
  style_print(mark ? mark_colours[mark - marks] : COLOUR_PLAIN, last ? 0 : layout->column, text);
  layout->used |= (mark ? 1U << (mark - marks) : 0) | (first_bad ? 1U << MARKS : 0);
}

static void print_columns(Layout *layout, const Table *table, guint from, guint to) {
  for (int line = 0; line <= layout->stacked; line++) {
    style_print(COLOUR_PLAIN, layout->label, "");
    for (guint i = from; i < to; i++) {
      g_autofree char *text = heading(table->versions->pdata[i], layout->stacked, line);
      style_print(line ? COLOUR_DIM : COLOUR_BOLD, i + 1 == to ? 0 : layout->column, text);
    }
    putchar('\n');
  }
  FOR_EACH (ProbeVerdict, answer, table->answers) {
    g_autofree char *label = matrix_label(answer);
    style_print(COLOUR_PLAIN, layout->label, label);
    for (guint i = from; i < to; i++)
      print_mark(layout, answer->verdict, table->versions->pdata[i], i + 1 == to);
    putchar('\n');
  }
  putchar('\n');
}

// A table too wide even with stacked headings is printed in equal parts.
static void print_table(Layout *layout, const Table *table) {
  const guint count = table->versions->len;
  const guint room = MAX(style_width(), layout->label) - layout->label + GUTTER;
  layout->stacked = column_width(table, FALSE) * count > room;
  layout->column = column_width(table, layout->stacked);
  const guint fitting = MAX(room / layout->column, 1), parts = (count + fitting - 1) / fitting;
  style_print(COLOUR_BOLD, style_length(table->list) + 2, table->list);
  style_line(COLOUR_DIM, "%s", table->conditions);
  for (guint part = 0; part < parts; part++)
    print_columns(layout, table, part * count / parts, (part + 1) * count / parts);
}

static void print_legend(guint used) {
  for (guint i = 0; i < MARKS; i++) {
    if (used & 1U << i) {
      style_print(mark_colours[i], 2, symbol_of(&marks[i]));
      style_print(COLOUR_DIM, style_length(marks[i].meaning) + 3, marks[i].meaning);
    }
  }
  if (used & 1U << MARKS) {
    g_autofree char *sample = g_strdup_printf("[%s] ", symbol_of(&marks[MARK_FAIL]));
    style_print(COLOUR_RED, 0, sample);
    style_print(COLOUR_DIM, 0, "first bad");
  }
  fputs("\n\n", stdout);
}

// The error at the newest window's start, or what its output changed to. The verdict's own sentence
// has the reasons for skips.
static void print_cause(const Layout *layout, const ProbeVerdict *answer) {
  const Verdict *verdict = answer->verdict;
  if (!verdict->windows->len)
    return;
  const int indent = (int)layout->label + STATUS_WIDTH;
  const Window *window = verdict->windows->pdata[verdict->windows->len - 1];
  const VersionResult *first = verdict_result(verdict, window->oldest_bad);
  if (first->failure)
    style_line(COLOUR_DIM, "%*s%s: %s", indent, "", first->version, first->failure->reason);
  for (guint i = 0; first->output_diff && i < MIN(first->output_diff->len, 2); i++)
    style_line(COLOUR_DIM, "%*s%s", indent, "", (char *)first->output_diff->pdata[i]);
  if (verdict->status == STATUS_BAD && !verdict->flaky && !verdict->outage)
    style_line(COLOUR_DIM, "%*sNo version passes, so first check the probe: cubisect show %s",
               indent, "", answer->probe);
}

static void print_verdict(const Layout *layout, const Table *table, const ProbeVerdict *answer) {
  const Verdict *verdict = answer->verdict;
  g_autofree char *label = matrix_label(answer);
  g_autofree char *summary = verdict_text_summary(verdict);
  g_autofree char *conditions = matrix_own_conditions(table, answer);
  style_print(COLOUR_PLAIN, layout->label, label);
  style_print(status_colour(verdict->status), STATUS_WIDTH, status_names[verdict->status]);
  style_print(COLOUR_PLAIN, 0, summary);
  const gboolean on_toolkit = !strcmp(verdict->series->axis, AXIS_TOOLKIT);
  style_line(COLOUR_DIM, "%s%s%s%s", on_toolkit ? "" : "  along ", on_toolkit ? "" : table->list,
             *conditions ? "  with " : "", conditions);
  print_cause(layout, answer);
}

static gboolean only_waits(const Verdict *verdict) {
  return verdict->doubt == DOUBT_WAITING && !verdict->windows->len;
}

void print_matrix(const GPtrArray *answers) {
  Layout layout = {0};
  FOR_EACH (ProbeVerdict, answer, answers) {
    g_autofree char *label = matrix_label(answer);
    layout.label = MAX(layout.label, style_length(label) + 2);
  }
  g_autoptr(GPtrArray) tables = matrix_tables(answers);
  FOR_EACH (Table, table, tables)
    if (table->versions->len)
      print_table(&layout, table);
  if (layout.used)
    print_legend(layout.used);
  gboolean printed = FALSE;
  FOR_EACH (Table, table, tables) {
    FOR_EACH (ProbeVerdict, answer, table->answers) {
      if (!only_waits(answer->verdict)) {
        print_verdict(&layout, table, answer);
        printed = TRUE;
      }
    }
  }
  if (printed)
    putchar('\n');
}

void print_answer(const ProbeVerdict *answer) {
  const Verdict *verdict = answer->verdict;
  g_autofree char *label = matrix_label(answer);
  g_autofree char *summary = verdict_text_summary(verdict);
  g_autofree char *conditions = verdict_text_conditions(verdict);
  const char *status = status_names[verdict->status];
  style_print(COLOUR_BOLD, style_length(label) + 2, label);
  style_line(COLOUR_DIM, "%s", answer->title);
  fputs("  ", stdout);
  style_print(status_colour(verdict->status), style_length(status) + 2, status);
  style_line(COLOUR_BOLD, "%s: %s", answer->list, summary);
  if (answer->note)
    style_line(COLOUR_PLAIN, "  %s", answer->note);
  g_autoptr(GPtrArray) details = verdict_text_details(verdict);
  FOR_EACH (char, line, details)
    style_line(COLOUR_PLAIN, "  %s", line);
  if (*conditions)
    style_line(COLOUR_DIM, "  Conditions: %s", conditions);
}

void print_items(const json_t *answer, const char *member, Colour colour, const char *heading) {
  if (json_get_length(answer, member))
    style_line(colour, "%s", heading);
  FOR_JSON (item, answer, member) {
    const gboolean plain = json_says(item, "variant", "default");
    const char *conditions = json_get_text(item, "conditions");
    style_line(COLOUR_PLAIN, "  %s%s%s (%s%s%s): %s", json_get_text(item, "probe"),
               plain ? "" : ":", plain ? "" : json_get_text(item, "variant"),
               json_get_text(item, "list"), *conditions ? ", " : "", conditions,
               json_get_text(item, "reason"));
  }
}
