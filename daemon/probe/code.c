#include "probe/code.h"

#define NAME "\\b([A-Za-z_]\\w*)"
#define DEFINITION "^\\h*#\\h*define\\h+(\\w+)"

// The end of the string or character literal that starts at `at`. A lone quote ends with its line.
static char *skip_literal(char *at) {
  if (*at == '"' && at[-1] == 'R' && strchr(at, '(')) {
    g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)strcspn(at + 1, "("), at + 1);
    char *end = strstr(at, closer);
    if (end)
      return end + strlen(closer) - 1;
  }
  char *end = at + 1;
  while (*end && *end != *at && *end != '\n')
    end += *end == '\\' && end[1] ? 2 : 1;
  return end;
}

static void blank(char *from, const char *to) {
  for (; from < to; from++)
    *from = *from == '\n' ? '\n' : ' ';
}

char *code_bare(const char *source) {
  char *code = g_strconcat(" ", source, NULL);
  for (char *at = code + 1; *at;) {
    char *end = at + 1;
    if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
      char *closer = strstr(at + 2, at[1] == '/' ? "\n" : "*/");
      end = closer ? closer + (at[1] == '/' ? 0 : 2) : at + strlen(at);
      blank(at, end);
    } else if (*at == '"' || (*at == '\'' && !g_ascii_isxdigit(at[-1]))) {
      end = skip_literal(at);
      if (strncmp(at, "\"C\"", 3) != 0)
        blank(at + 1, end);
      end += *end != '\0';
    }
    at = end;
  }
  return code;
}

char *code_bare_script(const char *source) {
  char *code = g_strdup(source);
  g_autoptr(GMatchInfo) match = NULL;
  const GRegex *not_code = text_regex(
      "(?s)<<-?\\h*[\"']?(\\w+)[\"']?.*?^\\h*\\1$|(\"\"\"|''').*?\\2|\"(?:[^\"\\\\]++|\\\\.)*+\"|"
      "'[^']*'|(?<!\\S)#[^\\n]*|^\\h*(echo|printf)\\h[^\\n\"']*$");
  for (g_regex_match(not_code, source, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    int start = 0, end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    blank(code + start, code + end);
  }
  return code;
}

int code_line_of(const char *pattern, const char *code) {
  g_autoptr(GMatchInfo) match = NULL;
  int start = 0, line = 1;
  if (!g_regex_match(text_regex(pattern), code, 0, &match) ||
      !g_match_info_fetch_pos(match, 0, &start, NULL))
    return 0;
  for (int i = 0; i < start; i++)
    line += code[i] == '\n';
  return line;
}

gboolean code_defines_main(const char *code) {
  return text_matches("\\b(int|int32_t|signed|auto|void)\\s+main\\s*\\(|^ ?main\\s*\\(", code);
}

// How often each name occurs where `pattern` captures it.
static GHashTable *count_names(const char *pattern, const char *code) {
  GHashTable *counts = TABLE_OF(NULL);
  g_autoptr(GPtrArray) names = text_capture_all(pattern, code);
  FOR_EACH (char, name, names) {
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
    g_hash_table_insert(counts, g_strdup(name), GUINT_TO_POINTER(count + 1));
  }
  return counts;
}

static gboolean is_mentioned_again(GHashTable *mentions, const char *name) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(mentions, name)) > 1;
}

// The compiler's own macros start with an underscore.
static gboolean may_hold(const char *condition, GHashTable *defined) {
  if (text_matches("!|\\b(_|[1-9])", condition))
    return TRUE;
  g_autoptr(GPtrArray) names = text_capture_all(NAME, condition);
  FOR_EACH (char, name, names)
    if (g_hash_table_contains(defined, name))
      return TRUE;
  return FALSE;
}

char *code_in_effect(const char *headers, const char *user) {
  g_autofree char *joined = text_replace(headers, "\\\n", " ");
  g_autofree char *all = g_strconcat(user, "\n", joined, NULL);
  g_autoptr(GHashTable) defined = count_names(DEFINITION, all);
  text_edit(&all, "^\\h*#\\h*(if|elif|undef).*", "");
  g_autoptr(GHashTable) mentions = count_names(NAME, all);
  g_autoptr(GPtrArray) lines = list_split(joined, "\n");
  g_autoptr(GPtrArray) kept = list_new();
  guint depth = 0, dead_from = 0; // how deep in #if lines we are, and which of them does not hold
  FOR_EACH (char, line, lines) {
    g_autofree char *word = text_capture("^\\h*#\\h*(\\w+)", line, 1);
    g_autofree char *macro = word ? text_capture(DEFINITION, line, 1) : NULL;
    if (word && g_str_has_prefix(word, "if")) {
      depth++;
      if (!dead_from && strcmp(word, "ifndef") != 0 &&
          !may_hold(strstr(line, word) + strlen(word), defined))
        dead_from = depth;
    } else if (word && text_matches("^(else|elif|endif)", word)) {
      if (dead_from == depth)
        dead_from = 0;
      if (depth && !strcmp(word, "endif"))
        depth--;
    } else if (!dead_from && (!macro || is_mentioned_again(mentions, macro))) {
      list_add(kept, line);
    }
  }
  return list_join(kept, "\n");
}

char *code_unlaunched_check(const char *code, const char *launched) {
  if (!strstr(code, "CUBISECT_CHECK"))
    return NULL;
  g_autoptr(GHashTable) mentions = count_names(NAME, code);
  // A kernel's name, its parameters, and its body with balanced braces.
  g_autoptr(GPtrArray) kernels = text_capture_all(
      "__global__[^;{}]*?\\b((?!__)\\w+\\s*\\([^;{}]*(\\{(?:[^{}]++|(?2))*+\\}))", code);
  FOR_EACH (char, kernel, kernels) {
    g_autofree char *name = text_capture(NAME, kernel, 1);
    if (strstr(kernel, "CUBISECT_CHECK") && g_strcmp0(name, launched) != 0 && name &&
        !is_mentioned_again(mentions, name))
      return g_steal_pointer(&name);
  }
  return NULL;
}
