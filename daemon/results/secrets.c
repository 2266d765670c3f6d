// A value is a secret if it has the form of a well-known token, or if its name and its shape both
// say so. A name alone does not: NUM_TOKENS=128 is ordinary, and a repro may not work without it.
// The plainer the name, the less random the value has to look.
#include "results/secrets.h"

// These match names in lower case, with _ between the words.
#define PASSWORD_WORDS                                                                             \
  "pass_?(?:word|wd|phrase)|secret|credentials?|(?<=_)(?:pwd|pw)|"                                 \
  "(?:api|access|secret|private|license|licence|account)_?key|"                                    \
  "(?:api|access|auth|bearer|refresh|secret|private|session|service|deploy|"                       \
  "github|gitlab|slack|npm|pypi|ngc|(?<![a-z])(?:gh|hf|ci|bot))_?token"
#define TOKEN_WORDS "token|(?<![a-z])(?:pass|pwd|auth|cookie)"
#define HINT_WORDS "(?<![a-z])(?:keys?|pat|sig|signature|session)(?![a-z])"
#define NAME_END "(?:_?\\d+|_(?:value|str|string|hex|b64|base64))?$"

#define NAME "(?<![\\w.])([A-Za-z_][\\w.-]*+)"
#define BARE_VALUE "([^\\s\"'`\\\\;,&()]++)"
// In flags, a string is inside the shell's quotes or has its own escaped.
#define QUOTED_VALUE                                                                               \
  "(?:u8|[bfruLU])?(?:\\\\*[\"'])*\\\\*(?|\"((?:[^\"\\\\\\n]|\\\\[^\"'\\n])++)\\\\*\"|"            \
  "'([^'\\n]++)')"

enum { SHORTEST_PASSWORD = 4, SHORTEST_TOKEN = 6, SHORTEST_WORD_TOKEN = 12, SHORTEST_KEY = 16 };

// Group 1 is the secret.
static const char *const token_forms[] = {
    "(?<![\\w-])(sk-(?=[\\w-]*\\d)[\\w-]{16,}|[sr]k_(?:live|test)_\\w{16,})",
    "\\b(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\\w{20,}|glpat-[\\w-]{16,})",
    "\\b((?:hf|npm)_[A-Za-z0-9]{30,}|(?:nvapi|pypi)-[\\w-]{30,}|xox[a-z]-[\\w-]{10,})",
    "\\b(A[KS]IA[0-9A-Z]{16}\\b|AIza[\\w-]{35})",
    "\\b(eyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]+)", // a JSON web token
    "hooks\\.slack\\.com/services/([\\w/]{16,})",
    "://[^\\s/:@\"']*:([^\\s@\"'/$]{4,})@",
    "\\bcurl\\b.*\\h(?:-u|--user)[ =]*[\"']?[^\\s:\"']+:([^\\s\"'$]{4,})",
    "(?i)\\bauthorization[\"']?[:=, ]+[\"']?(?:bearer|basic|token)\\h+([\\w.~+/=-]{4,})",
    "(?i)\\bbearer\\h+((?=\\S*\\d)[\\w.~+/=-]{8,}|[\\w.~+/=-]{20,})",
};

// Group 1 is the name and group 2 the value. In these forms the value is not a variable of the
// code.
static const char *const literal_forms[] = {
    NAME "(?=\\\\?[\"']?(?:\\[\\w*\\]|\\]|: *\\w+(?= *=))?\\h*[=:({ ][\\s{]*" QUOTED_VALUE ")",
    "[\"']" NAME "(?=[\"'],\\h*" QUOTED_VALUE ")", // setenv("NAME", "value")
    NAME "(?=\\h*=\\h*R\"\\((.+?)\\)\")",
    NAME "(?==" BARE_VALUE "(?![(),;]))",
    "#\\h*define\\h+" NAME "\\h+" BARE_VALUE "\\h*(?:$|/[/*])",
};

// In these it may be one, or a word of a sentence.
static const char *const loose_forms[] = {
    NAME "(?=[\"']?\\h*[=:]\\h*" BARE_VALUE "(?!\\())",
    "(?<!\\S)--" NAME "(?=\\h+(?!-)" BARE_VALUE ")",
};

static char *words_of(const char *name) {
  g_autofree char *words = g_strdelimit(g_strdup(name), "-.", '_');
  text_edit(&words, "([a-z0-9])([A-Z])", "\\1_\\2");
  return g_ascii_strdown(words, -1);
}

// What stands for a value, or is plainly a setting.
static gboolean is_ordinary(const char *value) {
  return text_matches("(?i)\\A(?:true|false|none|null(?:ptr)?|\\d{1,5}|\\W*)\\z", value) ||
         text_matches("\\A(?:[\\s,);]|\\$[{(]|\\$[A-Z_a-z]+\\z|%\\w\\b|[<{\\[].*[>}\\]]\\z)",
                      value) ||
         text_matches("\\A(?:[~.]+/|/[^A-Z+=]*\\z|/(?:home|tmp|etc|usr|opt|var|run)/)", value);
}

static gboolean is_number_or_type(const char *value) {
  return text_matches("(?i)\\A[-+]?(?:0x[\\da-f]{1,16}|[\\d.]+(?:e[-+]?\\d+)?)[ulf]*\\z", value) ||
         text_matches("_t\\z|::|\\A_*(?:nv_)?(?:u?(?:char|short|int|long)|b?float|double|half|fp)"
                      "\\w{0,8}\\z",
                      value);
}

// Letters mixed with digits, and not words with a number at their end, as in layer_norm_2.
static gboolean looks_random(const char *value) {
  return text_matches("\\A(?=.*\\d)(?=.*[A-Za-z])[^\\s\\[\\]<>]+\\z", value) &&
         !text_matches("\\A(?:[A-Za-z]{2,}\\d{0,3}[_.]|\\d{1,4}[_.])+[A-Za-z]*\\d{0,4}\\z",
                       value) &&
         !is_number_or_type(value);
}

gboolean secrets_is_secret(const char *name, const char *value) {
  const size_t length = strlen(value);
  if (length < SHORTEST_PASSWORD)
    return FALSE;
  g_autofree char *words = words_of(name);
  if (!text_matches(PASSWORD_WORDS "|" TOKEN_WORDS "|" HINT_WORDS, words) || is_ordinary(value))
    return FALSE;
  if (text_matches("(?:" PASSWORD_WORDS ")" NAME_END, words))
    return TRUE;
  if (!text_matches("(?:" TOKEN_WORDS ")" NAME_END, words))
    return length >= SHORTEST_KEY && looks_random(value);
  if (looks_random(value))
    return length >= SHORTEST_TOKEN;
  return length >= SHORTEST_WORD_TOKEN && text_matches("\\A[A-Za-z-]+\\z", value);
}

static void find_named(GPtrArray *secrets, const char *form, const char *text, gboolean loose) {
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(text_regex(form), text, 0, &match);
  for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *value = g_match_info_fetch(match, 2);
    text_edit(&name, "\\AD(?=[A-Z_]{3})(?!B_)", ""); // of -DNAME
    if (secrets_is_secret(name, value) && (!loose || looks_random(value)))
      list_add_once(secrets, value);
  }
}

// Each line of a key is a secret of its own, since source has quotes and \n between them.
static void find_private_keys(GPtrArray *secrets, const char *text) {
  g_autoptr(GPtrArray) bodies = text_capture_all(
      "-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[\\w+/=\\s\"'\\\\:,]|-(?!-))++(?:-----END)?)",
      text);
  FOR_EACH (char, body, bodies) {
    g_autofree char *lines = text_replace(body, "\\n", "\n");
    g_autoptr(GPtrArray) found = text_capture_all(
        "([A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]{4,}=*(?=[\\s\"',\\\\]*-----END))", lines);
    FOR_EACH (char, line, found)
      list_add_once(secrets, line);
  }
}

void secrets_find(GPtrArray *secrets, const char *text) {
  for (size_t i = 0; i < G_N_ELEMENTS(token_forms); i++) {
    g_autoptr(GPtrArray) tokens = text_capture_all(token_forms[i], text);
    FOR_EACH (char, token, tokens)
      list_add_once(secrets, token);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(literal_forms); i++)
    find_named(secrets, literal_forms[i], text, FALSE);
  for (size_t i = 0; i < G_N_ELEMENTS(loose_forms); i++)
    find_named(secrets, loose_forms[i], text, TRUE);
  find_private_keys(secrets, text);
}
