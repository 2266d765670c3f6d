#include "probe/directive_lines.h"

#include "probe/code.h"

#define LINE "(?i)^(.*?)\\bprobe\\.([a-z_-]+)\\h*(:?)\\h*(.*?)\\h*$"
#define COMMENT_LINE "^\\h*(//+|#+|/?\\*+)\\h*$"
#define FILE_EXTENSION "(?i)^(cu|cuh|ptx|py|sh|h|c|cc|cpp|cxx|o)$"

static void directive_line_free(DirectiveLine *line) { FREE_ALL(line->word, line->value, line); }

// What may stand before a directive that is inside a comment or a docstring, or follows code.
static const char *other_openers(Language language) {
  if (language == LANGUAGE_PYTHON)
    return "^\\h*([ru]?(\"\"\"|'''))?\\h*$";
  if (language == LANGUAGE_SHELL)
    return "^\\h*$";
  return "^\\h*(//!|/\\*!|-)?\\h*$|^(?:(?!//|/\\*).)*[;{}>)\"]\\h*(//|/\\*)\\h*$";
}

// `bare` is the same line with comments and strings blanked.
static gboolean is_directive(const Probe *probe, char *const *parts, const char *bare,
                             const char *const *keys) {
  const char *before = parts[1], *word = parts[2], *value = parts[4];
  const gboolean colon = *parts[3] != '\0';
  // "probe.cu: a repro of..." names a file, and "probe.run()" is code that was commented out.
  if (text_matches(FILE_EXTENSION, word))
    return FALSE;
  if (text_matches(COMMENT_LINE, before))
    return colon || (text_index(word, keys) >= 0 && *value != '(');
  // Prose is likelier in the other places, so an unknown word there is no error.
  const gboolean in_code = probe->language != LANGUAGE_SHELL && strcasestr(bare, "probe.");
  const gboolean needs_no_value = !*value && strchr(word, '-');
  const gboolean lacks_colon = text_matches("^(=\\h*)?--?[A-Za-z]", value);
  const gboolean complete =
      colon || ((needs_no_value || lacks_colon) && text_index(word, keys) >= 0);
  return complete && !in_code && text_nearest(word, keys) &&
         text_matches(other_openers(probe->language), before);
}

// Cuts the end of its comment or docstring off a directive's value, and gives what of the line must
// stay for the code around it to mean the same.
static char *take_comment_marks(const Probe *probe, const char *before, char **value) {
  if (text_matches("(//+!?|#+)\\h*$", before))
    return text_capture("^(.*?)(//+!?|#+)\\h*$", before, 1);
  const char *closer = probe->language == LANGUAGE_PYTHON ? "\\h*(\"\"\"|''')$" : "\\h*\\*/$";
  g_autofree char *end = text_capture(closer, *value, 0);
  if (end)
    (*value)[strlen(*value) - strlen(end)] = '\0';
  return g_strconcat(before, end, NULL);
}

static gboolean is_continued(const DirectiveLine *line) {
  return text_matches("(?i)^(flags|variant|args|env)$", line->word) &&
         text_matches("(?<!\\\\)\\\\$", line->value);
}

// Reads the directive that starts at lines[*at], and removes it from the lines.
static DirectiveLine *take(const Probe *probe, char **lines, guint *at, char *const *parts) {
  DirectiveLine *line = STRUCT_NEW(DirectiveLine, (int)*at + 1, g_strdup(parts[2]),
                                   g_strdup(parts[4]), *parts[3] != '\0');
  g_free(lines[*at]);
  lines[*at] = take_comment_marks(probe, parts[1], &line->value);
  while (is_continued(line) && lines[*at + 1]) {
    g_autofree char *next = lines[++*at];
    g_autofree char *start = line->value;
    start[strlen(start) - 1] = '\0';
    text_edit(&next, "(?i)^\\h*(//+|#+|\\*+(?!/))?\\h*(probe\\.[a-z]+:)?|\\h+$", "");
    line->value = g_strconcat(start, " ", next, NULL);
    lines[*at] = take_comment_marks(probe, "", &line->value);
  }
  g_strstrip(line->value);
  return line;
}

GPtrArray *directive_lines_find(const Probe *probe, const char *const *keys, char **code) {
  GPtrArray *found = LIST_OF(directive_line_free);
  const gboolean script = probe->language == LANGUAGE_PYTHON || probe->language == LANGUAGE_SHELL;
  g_autofree char *bare = script ? code_bare_script(probe->source) : code_bare(probe->source);
  g_auto(GStrv) bare_lines = g_strsplit(bare, "\n", -1);
  g_auto(GStrv) lines = g_strsplit(probe->source, "\n", -1);
  for (guint i = 0; lines[i]; i++) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!strcasestr(lines[i], "probe.") || !g_regex_match(text_regex(LINE), lines[i], 0, &match))
      continue;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    if (is_directive(probe, parts, bare_lines[i], keys))
      g_ptr_array_add(found, take(probe, lines, &i, parts));
  }
  if (code)
    *code = g_strjoinv("\n", lines);
  return found;
}
