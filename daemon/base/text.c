#include "base/text.h"

#include "base/list.h"

#include <string.h>

enum { LONGEST_LINE = 300, LONGEST_WORD = 64 };

char *text_normalise(const char *bytes, gsize length) {
  GString *text = g_string_sized_new(length);
  for (gsize i = length >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0; i < length; i++) {
    if (bytes[i] != '\r')
      g_string_append_c(text, bytes[i]);
    else if (i + 1 == length || bytes[i + 1] != '\n')
      g_string_append_c(text, '\n');
  }
  return g_string_free(text, FALSE);
}

char *text_abridge(const char *text, gsize most) {
  const gsize length = strlen(text);
  if (length <= most)
    return g_strdup(text);
  g_autofree char *cut = g_strdup_printf("%.*s\n[%zu bytes left out]\n%s", (int)(most / 2), text,
                                         length - most, text + length - most / 2);
  return g_utf8_make_valid(cut, -1);
}

static char *line_around(const char *text, const char *at) {
  const char *start = at;
  while (start > text && start[-1] != '\n' && at - start < LONGEST_LINE / 2)
    start--;
  return g_strstrip(g_utf8_make_valid(start, (gssize)MIN(strcspn(start, "\n"), LONGEST_LINE)));
}

char *text_last_line(const char *text) {
  const char *end = text + strlen(text);
  while (end > text && g_ascii_isspace(end[-1]))
    end--;
  const char *newline = g_strrstr_len(text, end - text, "\n");
  return line_around(text, newline ? newline + 1 : text);
}

char *text_printable(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return g_regex_replace_literal(text_regex("\\p{Cc}"), valid, -1, 0, " ", 0, NULL);
}

// One slash is enough, for a URL taken for a path. A quote ends a URL, so that JSON stays whole.
#define URL_START "(?i)\\b(?:https?|ftps?|git|ssh|socks\\w*|s3|oci):/+"
#define IN_URL "[^\\s\"]"

char *text_without_credentials(const char *text) {
  static const char *const secrets[] = {
      // People leave '/', '?' and '@' unescaped in passwords, and '@' in queries. Where the two
      // cannot be told apart, all goes.
      URL_START "\\K[^\\s\"?#]*[?#]" IN_URL "*@" IN_URL "*",
      URL_START "\\K" IN_URL "*@",
      URL_START "[^\\s\"?#]*\\K[?#]" IN_URL "*[^\\s\"':;,)\\]]",
      URL_START IN_URL "*?\\K/t/[\\w-]{8,}(?![\\w.-])",
  };
  char *clean = g_utf8_make_valid(text, -1);
  for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
    text_edit(&clean, secrets[i], "");
  return clean;
}

char *text_for_xml(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return g_regex_replace_literal(text_regex("(?![\\t\\n\\r])[\\p{Cc}\\x{FFFE}\\x{FFFF}]"), valid,
                                 -1, 0, "\uFFFD", 0, NULL);
}

// Edits between two short words, with a swap of neighbours counted as one.
static size_t distance(const char *a, const char *b) {
  const size_t n = MIN(strlen(a), LONGEST_WORD), m = MIN(strlen(b), LONGEST_WORD);
  size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t i = 0; i <= n; i++) {
    for (size_t j = 0; j <= m; j++) {
      if (!i || !j) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t change = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
      const size_t gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
      cost[i][j] = MIN(gap, cost[i - 1][j - 1] + change);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[n][m];
}

const char *text_nearest(const char *word, const char *const *names) {
  const char *nearest = NULL;
  size_t least = strlen(word) / 4 + 2;
  for (; *names; names++) {
    const size_t edits = distance(word, *names);
    if (edits < least) {
      least = edits;
      nearest = *names;
    }
  }
  return nearest;
}

char *text_suggest(const char *word, const char *const *names) {
  const char *nearest = text_nearest(word, names);
  if (nearest)
    return g_strdup_printf("did you mean '%s'?", nearest);
  g_autofree char *all = g_strjoinv(", ", (char **)names);
  return g_strdup_printf("use one of: %s", all);
}

int text_index(const char *word, const char *const *names) {
  for (int i = 0; word && names[i]; i++)
    if (!g_ascii_strcasecmp(word, names[i]))
      return i;
  return -1;
}

GRegex *text_regex(const char *pattern) {
  static GHashTable *compiled;
  static GMutex lock;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  if (!compiled)
    compiled = g_hash_table_new(g_str_hash, g_str_equal);
  GRegex *regex = g_hash_table_lookup(compiled, pattern);
  if (!regex) {
    regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_assert(regex);
    g_hash_table_insert(compiled, g_strdup(pattern), regex);
  }
  return regex;
}

// GRegex reads past the end of text that is not UTF-8. Sets `*copy` if it needs one.
static const char *valid(const char *text, char **copy) {
  return g_utf8_validate(text, -1, NULL) ? text : (*copy = g_utf8_make_valid(text, -1));
}

gboolean text_matches(const char *pattern, const char *text) {
  g_autofree char *copy = NULL;
  return g_regex_match(text_regex(pattern), valid(text, &copy), 0, NULL);
}

char *text_capture(const char *pattern, const char *text, int group) {
  g_autofree char *copy = NULL;
  text = valid(text, &copy);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(text_regex(pattern), text, 0, &match) ? g_match_info_fetch(match, group)
                                                             : NULL;
}

GPtrArray *text_capture_all(const char *pattern, const char *text) {
  GPtrArray *found = list_new();
  g_autofree char *copy = NULL;
  text = valid(text, &copy);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(text_regex(pattern), text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL))
    g_ptr_array_add(found, g_match_info_fetch(match, 1));
  return found;
}

char *text_matching_line(const GRegex *regex, const char *text) {
  g_autofree char *copy = NULL;
  text = valid(text, &copy);
  g_autoptr(GMatchInfo) match = NULL;
  int start = 0;
  if (!g_regex_match(regex, text, 0, &match) || !g_match_info_fetch_pos(match, 0, &start, NULL))
    return NULL;
  return line_around(text, text + start);
}

char *text_replace(const char *text, const char *from, const char *to) {
  GString *copy = g_string_new(text);
  g_string_replace(copy, from, to, 0);
  return g_string_free(copy, FALSE);
}

void text_edit(char **text, const char *pattern, const char *replacement) {
  g_autofree char *before = *text;
  g_autofree char *copy = NULL;
  char *after =
      g_regex_replace(text_regex(pattern), valid(before, &copy), -1, 0, replacement, 0, NULL);
  *text = after ? after : g_strdup(""); // too intricate to match
}

char *text_line_with(const char *pattern, const char *text) {
  return text_matching_line(text_regex(pattern), text);
}
