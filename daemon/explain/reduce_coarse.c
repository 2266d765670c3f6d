// Each pass cuts the code into pieces, and tries to drop runs of them: first long runs, and at last
// single pieces. It goes from the end to the start, because what uses a name comes after its
// definition. The pieces are whole headers; then whatever lies at one depth of braces, from the
// outermost in.
#include "explain/reduce_coarse.h"

#include "probe/code.h"

#define INCLUDE "^\\h*#\\h*include\\h*[<\"]([^>\"\\n]+)[>\"].*"
// Lines that are not dropped by themselves.
#define FIXED_LINE "^(#\\h*(if|el|endif)|\\.(version|target|address_size)\\b)"

enum { WHOLE_HEADERS = -1, DEEPEST = 12, MANY_FILES = 8, MAIN_FIRST = 4 };

typedef struct {
  guint file;
  gsize start, end;
} Piece;

// The end of the line at `at`, with any lines that continue it.
static const char *end_of_line(const char *at) {
  while (*at && (*at != '\n' || at[-1] == '\\'))
    at++;
  return at;
}

// Whether the closing brace before `rest` ends a declaration or a statement.
static gboolean ends_piece(const char *rest) {
  rest += strspn(rest, " \t\n");
  return !*rest || (!strchr(";,)({.", *rest) && !g_str_has_prefix(rest, "else"));
}

static void add_pieces(GArray *pieces, guint file, const char *text, int wanted) {
  g_autofree char *bare = code_bare(text);
  const char *code = bare + 1, *start = NULL;
  int depth = 0, brackets[DEEPEST + 2] = {0};
  for (const char *at = code; *at; at++) {
    if (g_ascii_isspace(*at))
      continue;
    const gboolean is_line = *at == '#' || (*at == '.' && at[-1] <= ' ' && !start && !depth);
    g_autofree char *line = is_line ? g_strndup(at, (gsize)(end_of_line(at) - at)) : NULL;
    if (line && (*at == '#' || text_matches(FIXED_LINE, line))) {
      const Piece piece = {file, (gsize)(at - code), (gsize)(at - code) + strlen(line)};
      if (depth == wanted && !start && !text_matches(FIXED_LINE, line))
        g_array_append_val(pieces, piece);
      at += strlen(line) - 1;
      continue;
    }
    if (depth == wanted && !start && *at != '}')
      start = at;
    depth = MAX(depth + (*at == '{') - (*at == '}'), 0);
    int *open = &brackets[MIN(depth, DEEPEST + 1)];
    *open = *at == '{' ? 0 : *open + (*at == '(') - (*at == ')');
    if (depth < wanted)
      start = NULL;
    if (start && depth == wanted && *open <= 0 &&
        (*at == ';' || (*at == '}' && ends_piece(at + 1)))) {
      const Piece piece = {file, (gsize)(start - code), (gsize)(at + 1 - code)};
      g_array_append_val(pieces, piece);
      start = NULL;
    }
  }
}

// The main source comes last, since it uses the others.
static GArray *cut(const GPtrArray *files, int depth, gboolean only_main) {
  GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
  for (guint file = only_main ? 1 : files->len; file-- > 0;) {
    g_autofree char *code = reducer_code(files, file);
    const Piece whole = {file, 0, code ? strlen(code) : 0};
    if (depth == WHOLE_HEADERS && file && whole.end)
      g_array_append_val(pieces, whole);
    else if (depth != WHOLE_HEADERS && code)
      add_pieces(pieces, file, code, depth);
  }
  return pieces;
}

// Drops the pieces from `from` up to `to`. Those before them keep their places.
static void drop(GPtrArray *files, const GArray *pieces, guint from, guint to) {
  while (to > from) {
    const guint file = g_array_index(pieces, Piece, to - 1).file;
    g_autofree char *code = reducer_code(files, file);
    g_autoptr(GString) text = g_string_new(code);
    for (; to > from && g_array_index(pieces, Piece, to - 1).file == file; to--) {
      const Piece *piece = &g_array_index(pieces, Piece, to - 1);
      g_string_erase(text, (gssize)piece->start, (gssize)(piece->end - piece->start));
    }
    reducer_set_text(files, file, text->str);
  }
}

// Tries the next few runs of `length` pieces before `end`, and gives where to go on.
static guint try_runs(Reducer *reducer, const GArray *pieces, guint end, guint length) {
  g_autoptr(GPtrArray) candidates = LIST_OF(g_ptr_array_unref);
  guint from = end;
  while (from && candidates->len < reducer->threads) {
    const guint to = from;
    from -= MIN(length, from);
    g_ptr_array_add(candidates, reducer_copy_best(reducer));
    drop(candidates->pdata[candidates->len - 1], pieces, from, to);
  }
  g_autofree gboolean *kept = reducer_try(reducer, candidates);
  g_autoptr(GPtrArray) together = reducer_copy_best(reducer);
  guint count = 0, first = 0;
  for (guint i = 0; i < candidates->len; i++) {
    if (kept[i])
      drop(together, pieces, end - MIN((i + 1) * length, end), end - i * length);
    first = kept[i] && !count ? i : first;
    count += (guint)kept[i];
  }
  g_autoptr(GPtrArray) one = list_of_one(together);
  if (!count || (count > 1 && reducer_try_in_turn(reducer, one)))
    return from;
  reducer_adopt(reducer, candidates->pdata[first]);
  return count > 1 ? end - MIN((first + 1) * length, end) : from;
}

// Says whether there was anything at that depth.
static gboolean run_pass(Reducer *reducer, int depth, gboolean only_main) {
  g_autoptr(GArray) pieces = cut(reducer->best, depth, only_main);
  const gboolean has_pieces = pieces->len > 0;
  // With many cores, the first rounds of long runs would leave most of them idle.
  for (guint length = MAX(pieces->len / MAX(reducer->threads, 2), 1); length; length /= 2) {
    for (guint end = pieces->len; end && reducer_is_going(reducer);)
      end = try_runs(reducer, pieces, end, length);
    g_array_unref(pieces);
    pieces = cut(reducer->best, depth, only_main);
  }
  return has_pieces;
}

static char *without_comments(const char *code) {
  char *text = g_strdup(code);
  text_edit(&text, "(\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|'\\\\?\"')|//.*|(?s:/\\*.*?\\*/)", "\\1");
  for (gsize before = 0; before != strlen(text);) {
    before = strlen(text);
    text_edit(&text, "^\\h*#\\h*if.*\\n(\\s*#\\h*el.*\\n)*\\s*#\\h*endif.*", "");
  }
  text_edit(&text, "\\h*\\n\\s*\\n", "\n");
  return text;
}

static void tidy(Reducer *reducer) {
  g_autoptr(GPtrArray) files = reducer_copy_best(reducer);
  gboolean is_changed = FALSE;
  for (guint i = 0; i < files->len; i++) {
    g_autofree char *code = reducer_code(files, i);
    g_autofree char *plain = code ? without_comments(code) : NULL;
    is_changed |= g_strcmp0(code, plain) != 0;
    if (code)
      reducer_set_text(files, i, plain);
  }
  g_autoptr(GPtrArray) one = list_of_one(files);
  if (is_changed)
    reducer_try_in_turn(reducer, one);
}

// The header beside `from` that an #include names, or else one whose path ends so; or 0.
static guint find_header(const GPtrArray *files, guint from, const char *include) {
  g_autofree char *dir = g_path_get_dirname(((CopiedFile *)files->pdata[from])->name);
  g_autofree char *base = g_strconcat("/", dir, NULL);
  g_autofree char *beside = g_canonicalize_filename(include, base);
  g_autofree char *tail = g_canonicalize_filename(include, "/");
  guint found = 0;
  for (guint i = files->len; i-- > 1;) {
    g_autofree char *path = g_strconcat("/", ((CopiedFile *)files->pdata[i])->name, NULL);
    if (!strcmp(path, beside))
      return i;
    found = g_str_has_suffix(path, tail) ? i : found;
  }
  return found;
}

// Each header goes where it is first included.
// NOLINTNEXTLINE(misc-no-recursion): `joined` is set before a header is entered
static void join_file(GString *out, const GPtrArray *files, guint file, gboolean *joined) {
  g_autofree char *code = reducer_code(files, file);
  g_auto(GStrv) lines = g_strsplit(code ? code : "", "\n", -1);
  for (char **line = lines; *line; line++) {
    g_autofree char *include = text_capture(INCLUDE, *line, 1);
    const guint header = include ? find_header(files, file, include) : 0;
    if (header && !joined[header]) {
      joined[header] = TRUE;
      join_file(out, files, header, joined);
    } else if (!header && !text_matches("^\\h*#\\h*pragma\\h+once", *line)) {
      g_string_append_printf(out, "%s\n", *line);
    }
  }
}

void reduce_coarse_join(Reducer *reducer) {
  g_autoptr(GPtrArray) files = reducer_copy_best(reducer);
  g_autofree gboolean *joined = g_new0(gboolean, files->len);
  g_autoptr(GString) text = g_string_new("");
  join_file(text, files, 0, joined);
  reducer_set_text(files, 0, text->str);
  for (guint i = files->len; i-- > 1;) {
    g_autofree char *code = reducer_code(files, i);
    const char *name = ((CopiedFile *)files->pdata[i])->name;
    // A file that the flags name is not included by any.
    const gboolean is_unused =
        (code || g_str_has_suffix(name, "/.keep")) && !strstr(reducer->header, name);
    if (joined[i] || is_unused)
      g_ptr_array_remove_index(files, i);
  }
  g_autoptr(GPtrArray) one = list_of_one(files);
  if (files->len < reducer->best->len)
    reducer_try_in_turn(reducer, one);
}

void reduce_coarse(Reducer *reducer) {
  // What the main source no longer uses frees whole headers.
  for (int depth = 0; depth < MAIN_FIRST && reducer->best->len > MANY_FILES; depth++)
    run_pass(reducer, depth, TRUE);
  run_pass(reducer, WHOLE_HEADERS, FALSE);
  tidy(reducer);
  reduce_coarse_join(reducer);
  for (guint before = G_MAXUINT; before != reducer->steps && reducer_is_going(reducer);) {
    before = reducer->steps;
    for (int depth = 0; depth <= DEEPEST && run_pass(reducer, depth, FALSE); depth++)
      continue;
    tidy(reducer);
    reduce_coarse_join(reducer);
  }
}
