// nvcc sets some variables and hands a list of commands to the shell. --dryrun prints both, and
// here they are run in the same way, with two changes that let compiles share their steps:
// - The names of temporary files lose the process id.
// - A mixed toolkit is made of links, so a path through it is replaced by the path through the real
//   toolkit, wherever both lead to the same file.
#include "build/nvcc_steps.h"

#include "probe/flags.h"

// With these flags nvcc does work of its own between the steps, or might.
#define UNSPLITTABLE_FLAGS                                                                         \
  FLAGS_DEPENDENCY_FILE " -t --threads -v --verbose -dryrun --dryrun -keep --keep -save-temps "    \
                        "--save-temps -time --time -run --run -optf --options-file "               \
                        "-fdevice-time-trace --fdevice-time-trace"

// These variables only serve to find the tools and to word their commands, and a step's key has
// both.
#define LOCATING_VARIABLES "^(PATH|TOP|CUDA_ROOT|_T?HERE_|\\w*INCLUDES|LIBRARIES)="

#define TOOL(name) "^(\"[^\"]*|\\S*)\\b" name "\"? "

// The first pattern that a command matches decides. Packing and linking are quick, and may start
// further tools of the toolkit, so they are not cached.
typedef struct {
  const char *pattern;
  CompileStage stage;
  gboolean cached;
} StepKind;

static const StepKind step_kinds[] = {
    {TOOL("ptxas"), COMPILE_STAGE_PTXAS, TRUE},
    {TOOL("cudafe\\+\\+"), COMPILE_STAGE_CUDAFE, TRUE},
    {TOOL("cicc"), COMPILE_STAGE_CICC, TRUE},
    {TOOL("fatbinary"), COMPILE_STAGE_FATBINARY, FALSE},
    {TOOL("nvlink"), COMPILE_STAGE_NVLINK, FALSE},
    {" -E ", COMPILE_STAGE_PREPROCESSOR, TRUE},
    {"\\.cudafe1\\.cpp\"| -c -x c(\\+\\+)? (?!.*-DFATBINFILE)", COMPILE_STAGE_HOST_COMPILER, TRUE},
    {"--start-group", COMPILE_STAGE_LINKER, FALSE},
};

static StepKind kind_of(const char *command) {
  for (size_t i = 0; i < G_N_ELEMENTS(step_kinds); i++)
    if (text_matches(step_kinds[i].pattern, command))
      return step_kinds[i];
  return (StepKind){0};
}

CompileStage nvcc_steps_stage(const char *command) {
  g_autofree char *valid = g_utf8_make_valid(command, -1);
  return kind_of(valid).stage;
}

static gboolean append_real_path(const GMatchInfo *match, GString *result, gpointer prefix) {
  g_autofree char *linked = g_match_info_fetch(match, 0);
  g_autofree char *rest = g_match_info_fetch(match, 1);
  g_autofree char *direct = g_strconcat(prefix, "/bin", rest, NULL);
  g_autofree char *linked_target = files_resolve(linked);
  g_autofree char *direct_target = files_resolve(direct);
  g_string_append(result, !g_strcmp0(linked_target, direct_target) ? direct : linked);
  return FALSE;
}

static char *normalise(const char *listing, const char *nvcc, const char *prefix) {
  g_autofree char *bin = g_path_get_dirname(nvcc);
  g_autofree char *escaped = g_regex_escape_string(bin, -1);
  g_autofree char *pattern = g_strconcat(escaped, "(/\\.\\./[^\":\\n]*)", NULL);
  g_autoptr(GRegex) path = g_regex_new(pattern, 0, 0, NULL);
  char *text =
      path ? g_regex_replace_eval(path, listing, -1, 0, 0, append_real_path, (gpointer)prefix, NULL)
           : NULL;
  if (text)
    text_edit(&text, "tmpxft_[0-9a-f]{8}_", "tmpxft_00000000_");
  return text;
}

// The last value that `env` gives the variable, or "".
static const char *value_of(const GPtrArray *env, const char *name_and_sign) {
  for (guint i = env->len; i-- > 0;)
    if (g_str_has_prefix(env->pdata[i], name_and_sign))
      return (const char *)env->pdata[i] + strlen(name_and_sign);
  return "";
}

// The real path of the program that the shell would run, or NULL if that is in doubt.
static char *find_tool(const char *command, const GPtrArray *env) {
  g_auto(GStrv) words = NULL;
  if (!g_shell_parse_argv(command, NULL, &words, NULL))
    return NULL;
  g_autofree char *word = text_replace(words[0], "$CICC_PATH", value_of(env, "CICC_PATH="));
  if (strchr(word, '/'))
    return *word == '/' ? files_resolve(word) : NULL;
  g_auto(GStrv) dirs = g_strsplit(value_of(env, "PATH="), ":", -1);
  for (char **dir = dirs; *dir && **dir == '/'; dir++) {
    g_autofree char *path = g_build_filename(*dir, word, NULL);
    if (files_is_file(path) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
      return files_resolve(path);
  }
  return NULL;
}

static BuildStep *step_new(const char *command, const GPtrArray *env) {
  const StepKind kind = kind_of(command);
  BuildStep *step = g_new0(BuildStep, 1);
  // The generated host code includes the stubs and the fat binary, which its command does not name.
  *step = (BuildStep){.stage = kind.stage,
                      .command = g_strdup(command),
                      .tool = kind.cached ? find_tool(command, env) : NULL,
                      .includes_temporaries = kind.stage == COMPILE_STAGE_HOST_COMPILER};
  return step;
}

// Adds nvcc's variables to the sequence's environment and to `context`, and its warnings to the
// log. NULL if the listing has anything that the shell cannot do in nvcc's place.
static GPtrArray *parse(const char *listing, StepSequence *sequence, GString *context) {
  g_autoptr(GPtrArray) steps = LIST_OF(build_step_free);
  g_autoptr(GPtrArray) lines = list_split(listing, "\n");
  FOR_EACH (char, line, lines) {
    const gboolean is_warning = !g_str_has_prefix(line, "#$ ");
    const char *text = is_warning ? line : line + strlen("#$ ");
    const gboolean is_variable = !is_warning && text_matches("^\\w+=", text);
    if (((is_warning || is_variable) && steps->len) || g_str_has_prefix(text, "-- "))
      return NULL;
    if (is_warning)
      g_string_append_printf(sequence->log, "%s\n", text);
    else if (is_variable)
      list_add(sequence->env, text);
    else if (!g_str_has_prefix(text, "rm "))
      g_ptr_array_add(steps, step_new(text, sequence->env));
    if (is_variable && !text_matches(LOCATING_VARIABLES, text))
      g_string_append_printf(context, "\n%s", text);
  }
  return steps->len ? g_steal_pointer(&steps) : NULL;
}

gboolean nvcc_steps_run(const GPtrArray *argv, const char *prefix, StepSequence *sequence) {
  gboolean unsplittable = flags_have(argv, UNSPLITTABLE_FLAGS);
  FOR_EACH (char, word, argv)
    unsplittable |= g_str_has_prefix(word, "-t") && g_ascii_isdigit(word[2]);
  if (unsplittable)
    return FALSE;
  g_autoptr(GPtrArray) dry_run = list_copy(argv);
  list_add(dry_run, "--dryrun");
  g_autofree char *printed = step_sequence_run(sequence, dry_run);
  g_autofree char *listing = printed ? normalise(printed, argv->pdata[0], prefix) : NULL;
  g_autoptr(GString) context = g_string_new(sequence->context);
  g_autoptr(GPtrArray) steps = listing ? parse(listing, sequence, context) : NULL;
  if (!steps)
    return FALSE;
  const char *callers_context = sequence->context;
  sequence->context = context->str;
  gboolean succeeded = TRUE;
  FOR_EACH (BuildStep, step, steps)
    succeeded = succeeded && build_step_run(step, sequence);
  sequence->context = callers_context;
  trace_remove_repeats(sequence->trace);
  return succeeded;
}
