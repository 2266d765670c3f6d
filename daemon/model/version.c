// The order of version names. A name is first reduced to its key, which leaves out what says
// nothing of its age: commit hashes, and a leading word such as "v" or "nightly". Keys are compared
// token by token. Names with equal keys are compared whole, and at last byte by byte, so that the
// order is total and depends on nothing but the two names.
#include "model/version.h"

// 1.0a20261230 is an alpha release and 20261230b is a date, though both are hexadecimal.
#define HASH                                                                                       \
  "(?<![[:alnum:]])(?!(?<=\\d\\.)\\d+[ab]\\d+\\b|20\\d{6}[a-f]\\b)(?:g|(?=\\d*[a-f]))"             \
  "[0-9a-f]{7,64}(?![[:alnum:]])"
// Groups 1 to 3 are the year, the month and the day.
#define DATE                                                                                       \
  "(?<!\\d)(20\\d\\d)(?|(0[1-9]|1[0-2])([0-3]\\d)(?=(?:\\d\\d){0,3}(?!\\d))|"                      \
  "[-._]([01]?\\d)[-._]([0-3]?\\d)(?!\\d))"

// In the order in which they sort, where two names first differ.
typedef enum {
  TOKEN_DEV,
  TOKEN_ALPHA,
  TOKEN_BETA,
  TOKEN_PREVIEW,
  TOKEN_CANDIDATE,
  TOKEN_END,
  TOKEN_SUFFIX_NUMBER, // the 2 of 1.0-2, which comes before 1.0.1
  TOKEN_WORD,
  TOKEN_NUMBER,
  TOKEN_LEADING_WORD, // before any number
} TokenKind;

typedef struct {
  TokenKind kind;
  const char *text; // of a number, without its leading zeros
  size_t length;
} Token;

typedef struct {
  const char *rest;
  gboolean had_number;
} Tokens;

static TokenKind kind_of_word(const char *word, size_t length) {
  static const struct {
    const char *word;
    TokenKind kind;
  } tags[] = {{"dev", TOKEN_DEV},     {"devel", TOKEN_DEV},       {"snapshot", TOKEN_DEV},
              {"nightly", TOKEN_DEV}, {"alpha", TOKEN_ALPHA},     {"beta", TOKEN_BETA},
              {"pre", TOKEN_PREVIEW}, {"preview", TOKEN_PREVIEW}, {"rc", TOKEN_CANDIDATE}};
  for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
    if (strlen(tags[i].word) == length && !g_ascii_strncasecmp(tags[i].word, word, length))
      return tags[i].kind;
  // A letter alone follows its release, as in 1.0.2a. With a number it is a tag, as in 1.0a2.
  const gboolean is_tag = length == 1 && g_ascii_isdigit(word[word[1] == '.' ? 2 : 1]);
  if (is_tag && g_ascii_tolower(*word) == 'a')
    return TOKEN_ALPHA;
  return is_tag && g_ascii_tolower(*word) == 'b' ? TOKEN_BETA : TOKEN_WORD;
}

// Zeros at the end of a dotted number add nothing: 2.0.0rc1 comes before 2.0.
static const char *skip_final_zeros(const char *text) {
  const char *end = text;
  while (end[0] == '.' && end[1] == '0')
    end += 1 + strspn(end + 1, "0");
  return g_ascii_isdigit(end[*end == '.']) ? text : end;
}

static Token next_token(Tokens *tokens) {
  const char *start = tokens->rest;
  while (*start && !g_ascii_isalnum(*start))
    start++;
  if (!*start)
    return (Token){TOKEN_END, start, 0};
  if (g_ascii_isalpha(*start)) {
    const size_t length = strspn(start, G_CSET_a_2_z G_CSET_A_2_Z);
    tokens->rest = start + length;
    if (!tokens->had_number)
      return (Token){TOKEN_LEADING_WORD, start, length};
    const TokenKind kind = kind_of_word(start, length);
    return (Token){kind, start, kind == TOKEN_WORD ? length : 0};
  }
  const gboolean is_suffix = tokens->had_number && start > tokens->rest && start[-1] != '.' &&
                             g_ascii_isdigit(tokens->rest[-1]);
  start += strspn(start, "0");
  const size_t length = strspn(start, G_CSET_DIGITS);
  *tokens = (Tokens){skip_final_zeros(start + length), TRUE};
  return (Token){is_suffix ? TOKEN_SUFFIX_NUMBER : TOKEN_NUMBER, start, length};
}

static gboolean is_word(Token token) {
  return token.kind == TOKEN_WORD || token.kind == TOKEN_LEADING_WORD;
}

static int compare_token(Token a, Token b) {
  if (a.kind != b.kind)
    return (int)a.kind - (int)b.kind;
  const int by_length = (a.length > b.length) - (a.length < b.length);
  const int by_text = g_ascii_strncasecmp(a.text, b.text, MIN(a.length, b.length));
  if (is_word(a))
    return by_text ? by_text : by_length;
  return by_length ? by_length : by_text;
}

// Sets `*is_alphabetical` when nothing but the alphabet puts one word before another.
static int compare_tokens(const char *a, const char *b, gboolean *is_alphabetical) {
  Tokens left = {a, FALSE}, right = {b, FALSE};
  for (;;) {
    const Token x = next_token(&left), y = next_token(&right);
    const int order = compare_token(x, y);
    if (order || x.kind == TOKEN_END) {
      const gboolean are_letters = x.length == 1 && y.length == 1; // as in 1.0.2a and 1.0.2b
      *is_alphabetical = (is_word(x) && is_word(y) && !are_letters) ||
                         x.kind == TOKEN_LEADING_WORD || y.kind == TOKEN_LEADING_WORD;
      return order;
    }
  }
}

// Such a name is its own key, which spares the common case the regular expressions.
static gboolean is_plain(const char *name) {
  return !name[strspn(name, G_CSET_DIGITS ".")] && !strstr(name, "20");
}

static char *without_hashes(const char *name) {
  if (is_plain(name))
    return g_strdup(name);
  char *text = g_utf8_make_valid(name, -1);
  text_edit(&text, HASH, "");
  text_edit(&text, "(?<![[:alnum:].])\\d{7,}(?=[-_+]20\\d\\d-?[01]\\d)", ""); // one of digits only
  return text;
}

// A date decides, unless a dotted version comes before it: 1.8.1 may be built after 1.9.
static char *key_of(const char *unhashed) {
  if (is_plain(unhashed))
    return g_strdup(unhashed);
  char *key = g_strdup(unhashed);
  text_edit(&key, "(?s)\\A(?:(?!\\d\\.\\d).)*?" DATE, "\\1.\\2.\\3-");
  text_edit(&key, "\\A\\D+(?=\\d)", "");
  return key;
}

// Gives 0 for names that differ only in their hashes or their spelling.
static int compare_names(const char *a, const char *b, gboolean *is_alphabetical) {
  g_autofree char *x = without_hashes(a);
  g_autofree char *y = without_hashes(b);
  g_autofree char *x_key = key_of(x);
  g_autofree char *y_key = key_of(y);
  const int order = compare_tokens(x_key, y_key, is_alphabetical);
  return order ? order : compare_tokens(x, y, is_alphabetical);
}

int version_compare(const char *a, const char *b) {
  if (!strcmp(a, b))
    return 0;
  gboolean unused = FALSE;
  const int order = compare_names(a, b, &unused);
  return order ? order : strcmp(a, b);
}

// Ways of naming builds, which cannot be compared with one another.
typedef enum { SCHEME_NONE, SCHEME_DATE, SCHEME_DOTTED, SCHEME_COUNT } Scheme;

static Scheme scheme_of(const char *unhashed) {
  // A day and a month before the year may be in either order, and months' names do not sort.
  static const char unsortable_date[] =
      "(?i)(?<![\\d.])(\\d\\d?[-_]\\d\\d?[-_]|\\d\\d\\.\\d\\d\\.|(?!20\\d\\d[01])[0-3]\\d[0-3]\\d)"
      "20\\d\\d(?![-._]?\\d\\d[-._]?\\d\\d(?!\\d))(?!\\d)|(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)"
      "?|"
      "apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)(?![a-"
      "z])";
  g_autofree char *key = key_of(unhashed);
  if (text_matches("\\A20\\d\\d[-._]\\d", key))
    return SCHEME_DATE;
  if (!g_ascii_isdigit(*key) || text_matches(unsortable_date, unhashed))
    return SCHEME_NONE;
  return text_matches("\\A\\d+\\.\\d", key) ? SCHEME_DOTTED : SCHEME_COUNT;
}

// The words before the first number, less those that only announce it.
static char *stem_of(const char *unhashed) {
  char *stem = g_ascii_strdown(unhashed, (gssize)strcspn(unhashed, G_CSET_DIGITS));
  text_edit(&stem, "(?<![a-z])(v|ver|version|r|rel|release|build)(?![a-z])|[^a-z]", "");
  return stem;
}

static gboolean are_named_alike(const char *a, const char *b) {
  g_autofree char *x = without_hashes(a);
  g_autofree char *y = without_hashes(b);
  const Scheme scheme = scheme_of(x), other = scheme_of(y);
  if (scheme == SCHEME_NONE || other == SCHEME_NONE)
    return FALSE;
  if (scheme == SCHEME_DATE || other == SCHEME_DATE)
    return scheme == other;
  // Beside names with hashes, a long number may be a hash that happens to have no letter.
  if (strcmp(a, x) != 0 && !strcmp(b, y) && text_matches("\\A\\D*\\d{7}", b))
    return FALSE;
  g_autofree char *x_stem = stem_of(x);
  g_autofree char *y_stem = stem_of(y);
  return !strcmp(x_stem, y_stem) || (scheme == other && (!*x_stem || !*y_stem));
}

gboolean version_order_is_clear(const char *older, const char *newer) {
  if (text_matches("(?i)\\A(main|master|trunk|head|tip|latest|current|nightly|dev(el|elop)?)\\z",
                   newer))
    return strpbrk(older, G_CSET_DIGITS) != NULL;
  gboolean is_alphabetical = FALSE;
  return are_named_alike(older, newer) && compare_names(older, newer, &is_alphabetical) != 0 &&
         !is_alphabetical;
}

static gboolean starts_with(const char *version, const char *prefix) {
  const size_t length = strlen(prefix);
  return !strncmp(version, prefix, length) && (!version[length] || version[length] == '.');
}

gboolean version_within(const char *version, const char *prefix) {
  const char *number = version + strcspn(version, G_CSET_DIGITS);
  const gboolean follows_word = number > version && *number && strchr("vV-_", number[-1]);
  return starts_with(version, prefix) || (follows_word && starts_with(number, prefix));
}

int version_compare_bound(const char *version, const char *bound) {
  return version_within(version, bound) ? 0 : version_compare(version, bound);
}

char *version_clean(const char *typed) {
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(typed, -1));
  char *bare = text_capture("(?i)^(?:(?:cuda|nvcc|nvrtc)[-_ ]?)?v?(\\d.*)$", valid, 1);
  return bare ? bare : g_steal_pointer(&valid);
}
