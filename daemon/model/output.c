// Each line is split into a pattern and its values, which are the words that hold a digit:
// "sum = 4950" has the pattern "sum = #". Lines are matched by pattern, so one line more or less
// does not shift the rest, and a value that varies does not hide a steady one beside it.
#include "model/output.h"
#include "model/command_output.h"

// Of a log that was cut, only this many lines at each end are sure to be the same lines each time.
enum { END_LINES = 40, MOST_DIGESTED = 4 << 20 };
#define CUT_MARK "^\\[\\d+ bytes left out\\]$"
#define IGNORED "*"

#define PATH_OR_DAY                                                                                \
  "(?<!\\w)[~.]*/[\\w.][^\\s\"':,;)]*|\\S*[a-z]/\\S+/\\S+|"                                        \
  "\\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\\b"
#define VALUE "(" PATH_OR_DAY ")|(?<![\\w.])[-+]?[\\w.]*\\d(?:[\\w.:+-]*\\w)?"
#define UNIT                                                                                       \
  "(?:[nuµm]?s|[nuµm]?secs?|(?:nano|micro|milli)?seconds?|min(?:utes?)?|cycles|ticks|"           \
  "\\w+/s(?:ec)?|[kmgt]?flops)\\b"
#define VERSION_TIME_OR_ADDRESS                                                                    \
  "(?i)\\d\\.\\d+\\.\\d|^v\\d|\\d:\\d\\d|^\\d{4}-\\d\\d-\\d\\d|^0x7[0-9a-f]{11}$|^[\\d.]+" UNIT "$"
// A label speaks of the next value only: in "timing done: sum = 7" the value is a sum.
#define LABEL_OF_VERSION_OR_TIME                                                                   \
  "(?i)(?:(?:version|release|\\b(?:build|major|minor|patch))\\W{0,4}|"                             \
  "time(?:stamp)?(?:[ _(\\[]*[nuµm]?s)?\\W{0,5}|"                                                 \
  "(?:(?<![a-z])(?<!compile.)(?<!run.)tim(?:er?|ings?)(?![a-z])|elapsed|\\btook|duration|latency|" \
  "throughput|bandwidth|speedup)[^#,;:=]*[:=]?\\W*)$"
// A product's name labels its results too, as in "thrust: 4950", so the value must suit a version.
#define LABEL_OF_PRODUCT                                                                           \
  "(?i)\\b(?:cuda|cudart|nvcc|nvrtc|ptxas|driver|toolkit|cub|thrust|cccl)\\W{0,4}$"
#define LIKE_A_VERSION "^(?:[1-9]\\d{0,2}\\.\\d{1,2}|1\\d{3}0|[1-9]0\\d{4,5})$"

typedef struct {
  char *text;
  GPtrArray *values;
  char *sort_key;
} OutputLine;

struct Output {
  GPtrArray *patterns; // in the order in which they were first printed
  GHashTable *lines;   // pattern -> its Lines
};

static void line_free(OutputLine *line) {
  g_ptr_array_unref(line->values);
  FREE_ALL(line->text, line->sort_key, line);
}

void output_free(Output *output) {
  if (!output)
    return;
  g_hash_table_unref(output->lines);
  g_ptr_array_unref(output->patterns);
  g_free(output);
}

// The ways in which programs print 12.4.127: in full, as 12.4, and as CUDART_VERSION's 12040.
static GPtrArray *spellings_of(const char *version) {
  GPtrArray *spellings = list_new();
  if (!version)
    return spellings;
  list_add(spellings, version);
  g_autofree char *major = text_capture("^(\\d{1,4})\\.\\d", version, 1);
  g_autofree char *minor = text_capture("^\\d+\\.(\\d{1,2})\\b", version, 1);
  if (major && minor) {
    list_addf(spellings, "%s.%s", major, minor);
    list_addf(spellings, "%s%s%s0", major, minor[1] ? "" : "0", minor);
  }
  return spellings;
}

static gboolean is_ignored(const char *value, const char *before, const char *after,
                           const GPtrArray *spellings) {
  const char *version = spellings->len ? spellings->pdata[0] : "";
  const gboolean holds_version =
      strlen(version) > 2 && strstr(value, version) && text_matches("^[A-Za-z]", value);
  const gboolean starts_version =
      g_str_has_prefix(version, value) && !g_ascii_isdigit(version[strlen(value)]);
  if ((starts_version || text_matches(LIKE_A_VERSION, value)) &&
      text_matches(LABEL_OF_PRODUCT, before))
    return TRUE;
  return holds_version || list_has(spellings, value) ||
         text_matches(VERSION_TIME_OR_ADDRESS, value) || text_matches("(?i)\\A ?" UNIT, after) ||
         text_matches(LABEL_OF_VERSION_OR_TIME, before);
}

// Adds the line's values to `values`, and gives its pattern.
static char *split_line(const char *text, const GPtrArray *spellings, GPtrArray *values) {
  GString *pattern = g_string_new(NULL);
  g_autoptr(GMatchInfo) match = NULL;
  int done = 0;
  gsize label = 0; // where the text since the last value starts
  for (g_regex_match(text_regex(VALUE), text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    int start = 0, end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_string_append_len(pattern, text + done, start - done);
    g_autofree char *value = g_strndup(text + start, (gsize)(end - start));
    const gboolean is_path_or_day = g_match_info_get_match_count(match) > 1;
    const gboolean ignored =
        is_path_or_day || is_ignored(value, pattern->str + label, text + end, spellings);
    list_add(values, ignored ? IGNORED : value);
    g_string_append_c(pattern, '#');
    label = pattern->len;
    done = end;
  }
  g_string_append(pattern, text + done);
  return g_string_free(pattern, FALSE);
}

static void add_line(Output *output, const char *printed, const GPtrArray *spellings) {
  OutputLine *line = STRUCT_NEW(OutputLine, .text = g_strdup(printed), .values = list_new());
  text_edit(&line->text, "\\s+", " "); // columns are padded to the width of what is in them
  g_autofree char *pattern = split_line(g_strstrip(line->text), spellings, line->values);
  line->sort_key = list_join(line->values, " ");
  if (!g_hash_table_contains(output->lines, pattern)) {
    list_add(output->patterns, pattern);
    g_hash_table_insert(output->lines, g_strdup(pattern), LIST_OF(line_free));
  }
  g_ptr_array_add(g_hash_table_lookup(output->lines, pattern), line);
}

Output *output_read(const char *log, const char *version) {
  Output *output = g_new0(Output, 1);
  output->patterns = list_new();
  output->lines = TABLE_OF(g_ptr_array_unref);
  g_autoptr(GPtrArray) spellings = spellings_of(version);
  // What a build says along the way differs between versions, and is no result.
  g_autofree char *results = command_output_without_progress(log);
  g_autoptr(GPtrArray) lines = list_split(results, "\r\n");
  guint cut = 0;
  while (cut < lines->len && !text_matches(CUT_MARK, lines->pdata[cut]))
    cut++;
  for (guint i = 0; i < lines->len; i++) {
    const gboolean beside_cut = i + 1 >= cut && i <= cut + 1;
    const gboolean at_an_end = i < END_LINES || i + END_LINES >= lines->len;
    if (cut == lines->len || (at_an_end && !beside_cut))
      add_line(output, lines->pdata[i], spellings);
  }
  return output;
}

static void difference_free(OutputDifference *difference) {
  FREE_ALL(difference->place, difference);
}

// Takes `place`. Either line may be NULL.
static void add_difference(GPtrArray *differences, char *place, const char *pattern,
                           const OutputLine *before, const OutputLine *after) {
  OutputDifference *difference = g_new0(OutputDifference, 1);
  difference->place = place;
  difference->pattern = pattern;
  difference->before = before ? before->text : NULL;
  difference->after = after ? after->text : NULL;
  g_ptr_array_add(differences, difference);
}

// `order` tells the places of one way of pairing the lines from those of another.
static void compare_values(GPtrArray *differences, const char *pattern, const char *order,
                           const GPtrArray *before, const GPtrArray *after) {
  for (guint i = 0; i < before->len; i++) {
    const OutputLine *old = before->pdata[i], *new = after->pdata[i];
    for (guint n = 0; n < MIN(old->values->len, new->values->len); n++) {
      const char *a = old->values->pdata[n], *b = new->values->pdata[n];
      if (strcmp(a, b) != 0 && strcmp(a, IGNORED) != 0 && strcmp(b, IGNORED) != 0)
        add_difference(differences, g_strdup_printf("%s\n%s %u", pattern, order, n), pattern, old,
                       new);
    }
  }
}

static int by_values(gconstpointer a, gconstpointer b) {
  return strcmp((*(OutputLine *const *)a)->sort_key, (*(OutputLine *const *)b)->sort_key);
}

static GPtrArray *sorted_copy(const GPtrArray *lines) {
  GPtrArray *copy = g_ptr_array_new();
  g_ptr_array_extend(copy, (GPtrArray *)lines, NULL, NULL);
  g_ptr_array_sort(copy, by_values);
  return copy;
}

static gboolean has_ignored_value(const GPtrArray *lines) {
  FOR_EACH (OutputLine, line, lines)
    if (list_has(line->values, IGNORED))
      return TRUE;
  return FALSE;
}

static void compare_pattern(GPtrArray *differences, const char *pattern, const GPtrArray *before,
                            const GPtrArray *after) {
  const guint had = before ? before->len : 0, has = after ? after->len : 0;
  if (had != has) {
    add_difference(differences, g_strdup(pattern), pattern, had > has ? before->pdata[has] : NULL,
                   has > had ? after->pdata[had] : NULL);
    return;
  }
  if (!had)
    return;
  compare_values(differences, pattern, "printed", before, after);
  // Threads print in any order, so only the sorted lines may be steady.
  if (had > 1 && !has_ignored_value(before) && !has_ignored_value(after)) {
    g_autoptr(GPtrArray) sorted_before = sorted_copy(before);
    g_autoptr(GPtrArray) sorted_after = sorted_copy(after);
    compare_values(differences, pattern, "sorted", sorted_before, sorted_after);
  }
}

GPtrArray *output_differences(const Output *before, const Output *after) {
  GPtrArray *differences = LIST_OF(difference_free);
  FOR_EACH (char, pattern, before->patterns)
    compare_pattern(differences, pattern, g_hash_table_lookup(before->lines, pattern),
                    g_hash_table_lookup(after->lines, pattern));
  FOR_EACH (char, pattern, after->patterns)
    if (!g_hash_table_contains(before->lines, pattern))
      compare_pattern(differences, pattern, NULL, g_hash_table_lookup(after->lines, pattern));
  return differences;
}

char *output_digest_line(const char *whole) {
  g_autofree char *start = g_utf8_make_valid(whole, (gssize)MIN(strlen(whole), MOST_DIGESTED));
  g_autoptr(GPtrArray) lines = list_split(start, "\r\n");
  g_autoptr(GPtrArray) no_version = list_new();
  g_autoptr(GPtrArray) parts = list_new();
  // The last lines are stored, unless the output goes on beyond what is digested.
  const guint end = MIN(lines->len - MIN(lines->len, END_LINES), MOST_DIGESTED / 64);
  for (guint i = END_LINES; i < end; i++) {
    g_autofree char *line = g_strdup(lines->pdata[i]);
    text_edit(&line, "\\s+", " ");
    g_ptr_array_add(parts, split_line(line, no_version, parts));
  }
  g_autofree char *joined = list_join(parts, "\n");
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, joined, -1);
  return g_strdup_printf("[digest of the middle lines: 0x%.16s]", digest);
}
