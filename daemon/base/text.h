// Small operations on text. Every returned `char *` is the caller's to free.
#pragma once

#include <glib.h>

// The bytes without a byte-order mark, with every line ending in LF.
char *text_normalise(const char *bytes, gsize length);

// At most about `most` bytes: the start and the end, around a note of what was cut.
char *text_abridge(const char *text, gsize most);

// The last line that is not blank, or "".
char *text_last_line(const char *text);

// The text on one line with control characters replaced, so that it cannot drive a terminal.
char *text_printable(const char *text);

// The text without the parts of its URLs that can be a credential: a login, a query, a fragment
// and conda's /t/TOKEN.
char *text_without_credentials(const char *text);

// The text with what XML cannot hold, even escaped, replaced. It still needs escaping.
char *text_for_xml(const char *text);

// The entry of the NULL-terminated `names` that `word` is probably a misspelling of, or NULL.
const char *text_nearest(const char *word, const char *const *names);

// "did you mean 'x'?", or else the list of choices.
char *text_suggest(const char *word, const char *const *names);

// Position of `word` in the NULL-terminated `names`, in any letter case, or -1.
int text_index(const char *word, const char *const *names);

// `pattern` is a literal; it is compiled once, multi-line, and never freed.
GRegex *text_regex(const char *pattern);
gboolean text_matches(const char *pattern, const char *text);

// Group `group` of the first match, or NULL.
char *text_capture(const char *pattern, const char *text, int group);

// Group 1 of every match, as a list.
GPtrArray *text_capture_all(const char *pattern, const char *text);

// The whole line that holds the first match, or NULL.
char *text_matching_line(const GRegex *regex, const char *text);
char *text_line_with(const char *pattern, const char *text);

// The text with each `from` replaced.
char *text_replace(const char *text, const char *from, const char *to);

// Replaces each match of `pattern` in `*text`, which is reallocated. `replacement` may have \1.
void text_edit(char **text, const char *pattern, const char *replacement);
