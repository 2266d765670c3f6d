// One search of the whole output finds the lines that hold any word of failure. Each is then judged
// by itself: the phrases that deny a failure are taken out, and what is left is certain, doubtful
// or harmless. A line that says the failure was expected is doubtful at most.
#include "worker/failure_words.h"

#include "base/parallel.h"
#include "model/cuda_errors.h"

enum { LONGEST_HALF_LINE = 500, MOST_DOUBTFUL = 1000 };

typedef enum { HARMLESS, DOUBTFUL, CERTAIN } Certainty;

#define LIBRARY_ERROR                                                                              \
  "\\b(?:(?:CU|NV)[A-Z]+_STATUS_(?!SUCCESS)[A-Z_]+|NV(?:RTC|JITLINK)_ERROR_[A-Z_]+|"               \
  "CUFFT_(?:[A-Z]+_FAILED|[A-Z]+_ERROR|INVALID_[A-Z]+)|nccl[A-Z]\\w+Error)\\b"

#define CERTAIN_FAILURE                                                                            \
  "\\bResult ?[=:] ?FAIL|\\[  FAILED  \\]|^\\W*Test (?:FAILED|failed)\\W*$|"                       \
  "\\bAssertion [`'].*['`] failed|^=+ ERROR SUMMARY: [1-9]|\\bERROR: \\w+Sanitizer:"

#define COUNTED "(?:fail(?:ed|ures?|s|ing)?|err(?:or)?s?|mismatch(?:es|ed)?|wrong|incorrect|nans?)"

#define DOUBTFUL_FAILURE                                                                             \
  "\\b(?:ERROR|BUG)\\b|\\b[A-Z]\\w*(?:Error|Exception)(?::|$)|Traceback \\(most recent|[❌✗✘]|" \
  "\\bcu(?:da)?[A-Z]\\w+(?:\\(\\))? returned -?[1-9]|"                                               \
  "(?i:\\b(?:fail(?:ed|ures?|s)?|mismatch(?:es|ed)?|wrong|incorrect|nans?|corrupt(?:ed|ion)?|"       \
  "fatal|aborted|segmentation fault|core dumped|illegal instruction|bus error|"                      \
  "(?:results?|values?|outputs?|files \\S+ and \\S+) differs?|errors? (?:at|in|while|occurred)|"     \
  "not (?:match|equal|close|pass|correct|ok)(?:ed)?)\\b|"                                            \
  "\\berror ?[:!]|\\b[1-9]\\d* errors?\\b|[=:] *-?inf\\b(?! *\\w)|"                                  \
  "\\bexpected:? (-?\\d+),? (?:but )?got:? (?!\\g{-1}\\b)-?\\d|"                                     \
  "\\b(?:pass(?:ed)?|match(?:es)?|correct|ok|success|allclose) ?[:=?] *(?:false|no)\\b|"             \
  "(?<![a-z])" COUNTED "(?:[ _](?:code|count))?[ :=#]+-?[1-9])"

// "0 failed" and "errors: 0", but neither "test 0 failed" nor "mismatch: 0 != 1".
#define ZERO_BEFORE                                                                                \
  "(?i)(?:^\\W*|[,;:(|=] *|  |\\b(?:with|and|found|ha[sd]|got|were|pass|ok|\\w+ed) )\\K0"          \
  "(?=(?:(?:/| of | out of )\\d+)?%? (?:\\w+ )?" COUNTED "\\b)"
#define ZERO_AFTER                                                                                 \
  "(?i)" COUNTED "(?:[ _]\\w+)?[ :=]+\\K0(?!, *(?:expected|want|got))"                             \
  "(?=\\.? *$|[,;)\\]|/%]| +[(|/]| +\\w+ ?[:=]| +(?:of|out of|passed|skipped|total)\\b)"

// These are taken out of a line, in this order, once its counts of 0 read "zero".
static const char *const denials[] = {
    ("(?i)\\b(?:no|zero|without|none|nothing|never|not)\\b(?:(?:/| of | out of )\\d+)?%?"
     "(?: (?!match|equal|close|pass|correct|ok)[a-z]+){0,2}? (?:" COUNTED "|corruption)\\b"
     "(?: or \\w+)?"),
    ("(?i)" COUNTED "(?:[ _]\\w+)?[ :=]+(?:zero\\b|(?:none|no|false|success|cudaSuccess|"
     "CUDA_SUCCESS|\\w+_STATUS_SUCCESS)\\b(?! +\\w))"),
    "(?i)\\berror(?: summary)? ?: *~", // what "error: no error" has become
    // The size of a numerical error.
    ("(?i)\\b(?:max|min|mean|avg|average|abs|rel|rms|l[12i]|norm|std|standard)\\w*[ _.]+(?:\\w+ )?"
     "err(?:or)?s?[ :=]+[-+]?\\.?\\d"),
    "(?i)\\berror[ :=]+[-+]?\\d+(?:\\.\\d|e[-+]?\\d)",
    "(?i)\\bexpected (?:to fail|failures?)|\\bfail(?:ed|s) as expected",
    "(?i)\\b(?:failed to|error:) .*\\b(?:using defaults?|falling back|ignored|ignoring)\\b",
    // Options, paths and file names.
    "(?<!\\S)-[-Wf][\\w=-]+|[\\w.-]*/[\\w./-]*[A-Za-z][\\w./-]*|[\\w-]+\\.[a-z]{1,4}\\b",
};

// A test runner's line about a test that has not failed, whatever the test is called.
static const char test_is_fine[] =
    "^\\W*\\[ *(?:OK|RUN|PASS|PASSED|SKIP|SKIPPED) *\\]|^\\W*(?:ok|OK|PASS|PASSED)\\b[: ]|"
    "\\.\\.\\.? *(?:ok|OK|[Pp]assed)\\b|\\b(?:PASSED|SKIPPED|XFAIL)\\b[ \\[\\]\\d%]*$|"
    "^ *Start +\\d+: |^[^,;:]*(?::|\\.\\.\\.) *(?i:ok|none|passed)\\W*$";
static const char some_test_failed[] =
    "\\bFAIL(?:ED)?\\b|(?i:[1-9]\\d* " COUNTED "\\b|" COUNTED " ?[:=] *[1-9])";
static const char is_warning[] = ":\\d+: (?:\\w+Warning|warning|note):|\\(\\d+\\): warning\\b";
static const char is_expected[] =
    "(?i)\\bas expected|\\(expected\\)|\\b(?:correctly|intentional|deliberate|ignor(?:ed|ing))|"
    "\\bexpect(?:ed|ing|s)\\b\\W*(?:error|failure|cuda_?error|cuda error|\\w+_STATUS_(?!SUCCESS))|"
    "\\W(?:ok|pass|passed)\\W*$";
// What makes a phrase such as "invalid argument" CUDA's: these words anywhere on its line, or one
// of CUDA's functions just before it.
static const char names_cuda[] =
    "(?i)\\bcuda[ _]?(?:(?:runtime|driver|api|call|kernel) )*(?:error|fail|out of memory)|"
    "gpu ?assert";
static const char ends_with_cuda_call[] =
    "\\bcu(?:da)?[A-Z]\\w+(?:\\(.*\\))?(?: [\\w.]+(?::\\d+)?){0,4}?(?:[:=]| failed| returned| "
    "with)\\W*$";

static GRegex *compile_search(const char *more) {
  g_autofree char *pattern = g_strconcat(g_regex_get_pattern(cuda_error_regex()),
                                         "|" LIBRARY_ERROR "|" CERTAIN_FAILURE, more, NULL);
  return g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
}

// What to search for. Once no more doubtful lines are wanted, the search passes over them.
static const GRegex *search_regex(gboolean with_doubtful) {
  static GRegex *regexes[2];
  static GMutex lock;
  HOLD(&lock);
  if (!regexes[with_doubtful])
    regexes[with_doubtful] = compile_search(with_doubtful ? "|" DOUBTFUL_FAILURE : "");
  return regexes[with_doubtful];
}

typedef struct {
  FailureWords *found;
  gboolean failed, gpu;
} WordSearch;

static gboolean is_said_of_cuda(const char *line, const char *phrase) {
  g_autofree char *before = g_strndup(line, (gsize)(strstr(line, phrase) - line));
  return text_matches(names_cuda, line) || text_matches(ends_with_cuda_call, before);
}

static Certainty judge_everyday_phrase(const WordSearch *search, const char *line,
                                       const char *phrase) {
  const gboolean is_whole_line = !strcmp(line, phrase);
  const gboolean ran_out = text_matches("(^|[:=] *)out of memory\\W*$", line);
  if (is_said_of_cuda(line, phrase) || (is_whole_line && search->failed && search->gpu) ||
      (ran_out && (search->failed || search->gpu)))
    return CERTAIN;
  const gboolean is_status = g_str_has_suffix(line, phrase) &&
                             text_matches("(?i)\\b(kernel|launch|sync)\\w* ?[:=] [a-z ]+$", line);
  return is_status || (is_whole_line && search->gpu) ? DOUBTFUL : HARMLESS;
}

static Certainty judge_cuda_error(const WordSearch *search, const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(cuda_error_regex(), line, 0, &match)) {
    if (!text_matches(LIBRARY_ERROR, line))
      return HARMLESS;
    return text_matches("_NOT_SUPPORTED\\b", line) ? DOUBTFUL : CERTAIN;
  }
  g_autofree char *words = g_match_info_fetch(match, 0);
  const int code = cuda_error_find(words);
  if (cuda_error_is_routine(code))
    return text_matches(names_cuda, line) && search->failed ? CERTAIN : HARMLESS;
  if (code < 0) // perhaps a name of the program's own, such as cudaErrorCheck
    return search->failed ? CERTAIN : DOUBTFUL;
  if (text_matches("(?i)^cuda[ _]?(\\w+ )?err", words))
    return CERTAIN; // a name or a number
  if (cuda_error_has_everyday_text(code))
    return judge_everyday_phrase(search, line, words);
  if (text_matches("misaligned address(?! at\\b| in\\b) [a-z]", line))
    return DOUBTFUL;
  const gboolean beyond_doubt = cuda_error_is_fault(code) || cuda_error_cause(code) != CAUSE_CODE;
  return beyond_doubt || search->failed || is_said_of_cuda(line, words) ? CERTAIN : DOUBTFUL;
}

// Numbers are left out of signatures, and "0 failed" must not come to equal "3 failed".
static char *with_zeros_spelled(const char *line) {
  char *text = g_strdup(line);
  text_edit(&text, ZERO_BEFORE, "zero");
  text_edit(&text, ZERO_AFTER, "zero");
  return text;
}

// Leaves out what differs from run to run, beyond what every signature leaves out.
static void add_doubtful(FailureWords *found, const char *line) {
  if (found->doubtful->len >= MOST_DOUBTFUL)
    return;
  char *text = g_strdup(line);
  text_edit(&text, "(?<![\\w.])-?\\d+(\\.\\d+)?(e[-+]?\\d+)?( ?([mnuµ]?s|sec|[KMG]i?B)\\b)?(?!\\w)",
            "1");
  text_edit(&text,
            "\\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(1 )?"
            "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +1\\b|\\b[AP]M\\b",
            "1");
  list_add_once(found->doubtful, text);
  g_free(text);
}

static void judge_line(const WordSearch *search, const char *line) {
  g_autofree char *spelled = with_zeros_spelled(line);
  g_autofree char *rest = g_strdup(spelled);
  for (size_t i = 0; i < G_N_ELEMENTS(denials); i++)
    text_edit(&rest, denials[i], "~");
  const gboolean is_fine =
      text_matches(test_is_fine, line) && !text_matches(some_test_failed, rest);
  if (is_fine && !cuda_error_is_fault(cuda_error_find(line)))
    return;
  const Certainty cuda = judge_cuda_error(search, line);
  const gboolean failure = text_matches(CERTAIN_FAILURE, line);
  const gboolean expected = is_fine || text_matches(is_expected, line);
  FailureWords *found = search->found;
  if (cuda == CERTAIN && !expected) {
    if (!found->cuda_error)
      found->cuda_error = g_strdup(line);
  } else if (failure && (!expected || strstr(line, "[  FAILED  ]"))) {
    if (!found->failure)
      found->failure = g_strdup(line);
  } else if (cuda != HARMLESS || failure ||
             (text_matches(DOUBTFUL_FAILURE, rest) && !text_matches(is_warning, line))) {
    add_doubtful(found, spelled);
  }
}

// Lines that differ only in their numbers are judged once. A lone 0 can change what a line means.
static char *shape_of(const char *line) {
  GString *shape = g_string_new("");
  for (const char *at = line; *at;) {
    const size_t digits = strspn(at, "0123456789");
    const gboolean is_lone_zero = digits == 1 && *at == '0';
    g_string_append_c(shape, digits && !is_lone_zero ? '1' : *at);
    at += MAX(digits, 1);
  }
  return g_string_free(shape, FALSE);
}

// The line around `at`, or a part of a long one. Moves `*end`, which is where the match ends, to
// where that text does.
static char *take_line(const char *output, int at, int *end) {
  int start = at;
  while (start > 0 && output[start - 1] != '\n' && at - start < LONGEST_HALF_LINE)
    start--;
  const int limit = *end + LONGEST_HALF_LINE;
  while (output[*end] && output[*end] != '\n' && *end < limit)
    *end = (int)(g_utf8_next_char(output + *end) - output);
  return g_strstrip(g_utf8_make_valid(output + start, *end - start));
}

FailureWords *failure_words_find(const char *output, gboolean failed, gboolean gpu) {
  FailureWords *found = g_new0(FailureWords, 1);
  found->doubtful = list_new();
  const WordSearch search = {.found = found, .failed = failed, .gpu = gpu};
  g_autoptr(GHashTable) shapes = TABLE_OF(NULL);
  const gssize length = (gssize)strlen(output);
  for (int start = 0, end = 0; end < length && !found->cuda_error;) {
    const GRegex *regex = search_regex(found->doubtful->len < MOST_DOUBTFUL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(regex, output, length, end, 0, &match, NULL))
      break;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_autofree char *line = take_line(output, start, &end);
    if (g_hash_table_add(shapes, shape_of(line)))
      judge_line(&search, line);
  }
  if (found->cuda_error && strstr(found->cuda_error, "_ALLOC_FAILED"))
    found->code = CUDA_OUT_OF_MEMORY;
  else if (found->cuda_error)
    found->code = MAX(cuda_error_find(found->cuda_error), 0);
  return found;
}

void failure_words_free(FailureWords *words) {
  g_ptr_array_unref(words->doubtful);
  FREE_ALL(words->cuda_error, words->failure, words);
}
