// A quote is known by the lines around it, never by its likeness to the source: a script may well
// print a line of its own text, and that line must count.
#include "model/quotes.h"

// A line with nothing but the marks that point into the line above.
#define CARETS "[ \\t]*~*\\^[~^]*[ \\t]*(?:\\n|\\z)"

// Each match is removed, from its \K on. `clue` is text that the output must hold for the pattern
// to be worth a search.
static const struct {
  const char *clue, *pattern;
} quotes[] = {
    {"\033[", "\\e\\[[0-9;]*[mK]"},
    // A frame of a Python traceback, which has a bar in front in an exception group.
    {"File \"", "^([ |]+)File \".*\", line \\d+.*\\n\\K(?:\\1  .*\\n){1,100}"},
    // A Python warning.
    {"Warning: ", "^( *)\\S+:\\d+: \\w*Warning: .*\\n\\K\\1  \\S.*\\n"},
    // Triton and Numba show the function as far as the error.
    {"^", "(?:\\bat \\d+:\\d+:|^File \".*\", line \\d+:)\\K(?:.*\\n){1,20}?" CARETS},
    // GCC and Clang number the lines that they quote under a diagnostic.
    {" |", "^\\S.*?:\\d+: .*\\n\\K(?:(?: *\\d+| +\\+\\+\\+| +) \\|.*\\n|\\.{3,}\\n){1,100}"},
    // nvcc's front end, NVRTC and older compilers.
    {"^", "^.*\\n" CARETS},
    // The shell, about a command that was killed or that it cannot parse.
    {": line ", ": line \\d+: +\\d+ [A-Z][a-z]+(?: [a-z/]+)* *(?:\\(core dumped\\))?\\K .*"},
    {": line ", ": line \\d+: \\K`.*'$"},
    // Python, about a command that it ran.
    {"Command '", "^subprocess\\.\\w+: Command \\K'.*'(?= returned| died| timed out)"},
};

// A traced command goes on over several lines while a single quote is open.
static const char trace[] =
    "^\\++ (?:[^'\\\\\\n$]++|\\\\.|\\$'(?:[^'\\\\]++|\\\\.)*+'|\\$|'[^']*+')*+$\\n?|^\\++ .*\\n?";

// Under the heading of a failed test, pytest lists its source, indented or after ">". The error
// itself comes after "E".
static char *without_pytest_listings(const char *output) {
  GString *kept = g_string_new("");
  gboolean in_listing = FALSE;
  for (const char *line = output; *line;) {
    size_t length = strcspn(line, "\n");
    length += line[length] == '\n';
    if (g_str_has_prefix(line, "_ ") || g_str_has_prefix(line, "__"))
      in_listing = TRUE;
    else if (g_str_has_prefix(line, "--") || g_str_has_prefix(line, "=="))
      in_listing = FALSE;
    if (!in_listing || !(g_str_has_prefix(line, "    ") || g_str_has_prefix(line, ">   ")))
      g_string_append_len(kept, line, (gssize)length);
    line += length;
  }
  return g_string_free(kept, FALSE);
}

// Text that is too intricate to search is left as it is.
static void remove_matches(char **text, const char *pattern) {
  char *rest = g_regex_replace_literal(text_regex(pattern), *text, -1, 0, "", 0, NULL);
  if (rest) {
    g_free(*text);
    *text = rest;
  }
}

char *quotes_remove(const char *output, gboolean xtrace) {
  char *text = g_utf8_make_valid(output, -1);
  if (xtrace)
    remove_matches(&text, trace);
  for (size_t i = 0; i < G_N_ELEMENTS(quotes); i++)
    if (strstr(text, quotes[i].clue))
      remove_matches(&text, quotes[i].pattern);
  if (!strstr(text, "= FAILURES =") && !strstr(text, "= ERRORS ="))
    return text;
  g_autofree char *with_listings = text;
  return without_pytest_listings(with_listings);
}
