// An object is stored under its compiler, its flags and its preprocessed source. Each build runs
// the preprocessor itself, so its trace shows all that it read, and it gets its own list of
// dependencies. Whatever is in doubt is compiled as the build asked.
//
// Invariants:
// - Objects last for one command, so a boundary is still confirmed on what that command built.
// - A stored object read nothing of the toolkit, and only its debug information can name a tree.
// - Its compile succeeded and printed nothing, so no diagnostic is lost.
//
// ccache cannot do this. It shares between directories only by making paths relative, which changes
// what __FILE__ means, and its direct mode would leave the headers out of the trace.
#include "build/shared_objects.h"

#include "base/digest.h"
#include "build/project_job.h"
#include "model/trace_file.h"
#include "probe/flags.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#define TREE_VARIABLE "CUBISECT_SHARED_TREE"
#define ANY_TREE "@CUBISECT_TREE@"

// Options that make the compiler neither read nor write another file, nor run a tool of CUDA.
#define PLAIN_OPTION                                                                               \
  "\\A-(c|w|pipe|pthread|ansi|pedantic.*|O.*|g[0-3]?|ggdb[0-3]?|gdwarf.*|std=.*|[DU].*|"           \
  "W(?![alp],).*|m(?!llvm).*|f(no-.*|PIC|PIE|pic|pie|visibility.*|openmp|exceptions|rtti|"         \
  "permissive|fast-math|unroll-loops|(un)?signed-char|strict-aliasing|omit-frame-pointer|wrapv|"   \
  "(function|data)-sections|stack-(protector.*|clash-protection)|cf-protection.*|tree-vectorize|"  \
  "diagnostics-color.*|color-diagnostics|message-length=.*|template-depth.*|max-errors=.*))\\z"
// Options whose whole effect shows in the preprocessor's output.
#define PREPROCESSOR_OPTION "\\A-(I.*|isystem.*|iquote.*|include|MM?D|MP|M[FTQ])\\z"

typedef struct {
  const char *compiler, *tree;
  char **argv;
  char *output;
  GPtrArray *preprocess; // the command, with the compiler's path before its argv[0]
  GPtrArray *key;        // all but the preprocessed source
} HostCompile;

void shared_objects_enable(Job *job, const BuildSpec *spec, const char *scratch) {
  const Probe *probe = spec->probe;
  const gboolean is_timed = probe->slowdown.percent > 0 ||
                            probe->limits[LIMIT_COMPILE_SECONDS] >= 0 ||
                            (probe->timeout > 0 && !job->has_test);
  // Between commits, a comment or a macro can decide a warning, and the preprocessor removes both.
  if (is_timed || spec->commit || spec->wrapper_dir || probe->only_file || !job->view)
    return;
  g_autoptr(GPtrArray) parts = list_copy(probe->env);
  list_add(parts, probe->project->digest);
  list_add(parts, spec->host ? spec->host->name : "");
  g_autofree char *key = digest_list(parts);
  project_job_wrap_compilers(job);
  list_addf(job->env, WRAPPER_SHARED_VARIABLE "=%s/host-objects/%s", scratch, key);
  list_addf(job->env, TREE_VARIABLE "=%s", job->tree);
}

// FALSE unless the command makes one object of one source, in the tree and with known options.
static gboolean read_command(HostCompile *compile) {
  g_autoptr(GPtrArray) words = list_new();
  for (char **word = compile->argv + 1; *word; word++) {
    if (!g_utf8_validate(*word, -1, NULL))
      return FALSE;
    list_add(words, *word);
  }
  g_autofree char *dir = g_get_current_dir();
  g_ptr_array_add(compile->key, text_replace(dir, compile->tree, ANY_TREE));
  guint sources = 0;
  g_autoptr(GPtrArray) groups = flags_groups(words);
  FOR_EACH (GPtrArray, group, groups) {
    const char *first = group->pdata[0];
    if (!strcmp(first, "-o") && group->len == 2 && !compile->output) {
      compile->output = g_canonicalize_filename(group->pdata[1], dir);
      continue;
    }
    if (strcmp(first, "-c") != 0 || group->len > 1)
      list_extend(compile->preprocess, group);
    if (text_matches(PREPROCESSOR_OPTION, first))
      continue;
    const gboolean is_source = text_matches("\\A[^-@].*\\.(cc|cpp|cxx|c\\+\\+|C)\\z", first);
    if (!is_source && !text_matches(PLAIN_OPTION, first))
      return FALSE;
    sources += (guint)is_source;
    FOR_EACH (char, word, group)
      g_ptr_array_add(compile->key, text_replace(word, compile->tree, ANY_TREE));
  }
  if (sources != 1 || !compile->output || !files_is_under(compile->output, compile->tree))
    return FALSE;
  // Without -o, the preprocessor would choose other names for the list of dependencies.
  const gboolean names_list = flags_have(words, "-MF") && flags_have(words, "-MT -MQ");
  list_add(compile->preprocess, "-E");
  list_add(compile->preprocess, "-fpch-preprocess"); // to say when a precompiled header is used
  return names_list || !flags_have(words, "-MD -MMD");
}

// Gives its exit status. `out` may be NULL, to leave that output as it is.
static int run(const GPtrArray *command, char **out, char **diagnostics) {
  g_autoptr(GPtrArray) argv = list_copy(command);
  g_ptr_array_add(argv, NULL);
  int status = 0;
  if (!g_spawn_sync(NULL, (char **)argv->pdata, NULL, G_SPAWN_FILE_AND_ARGV_ZERO, NULL, NULL, out,
                    diagnostics, &status, NULL))
    return 1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

// The digest of the preprocessed source, or NULL if the object may depend on more than that.
static char *digest_source(const HostCompile *compile) {
  g_autofree char *text = NULL, *diagnostics = NULL;
  // A zero byte in a literal would cut the text short.
  if (run(compile->preprocess, &text, &diagnostics) != 0 || *diagnostics ||
      !g_str_has_suffix(text, "\n"))
    return NULL;
  const char *const hidden_inputs[] = {g_getenv(REDIRECT_TOOLKIT_VARIABLE),
                                       "__builtin_FILE",
                                       "__builtin_source_location",
                                       ".incbin",
                                       ".include",
                                       "pch_preprocess"};
  for (size_t i = 0; i < G_N_ELEMENTS(hidden_inputs); i++)
    if (!hidden_inputs[i] || strstr(text, hidden_inputs[i]))
      return NULL;
  // Only a line marker may name the tree. Elsewhere the path would be in the program.
  for (const char *at = text; (at = strstr(at, compile->tree)); at++) {
    const char *end_of_last = memrchr(text, '\n', (size_t)(at - text));
    const char *line = end_of_last ? end_of_last + 1 : text;
    if (!g_str_has_prefix(line, "# "))
      return NULL;
  }
  g_autofree char *anywhere = text_replace(text, compile->tree, ANY_TREE);
  return digest_bytes(anywhere, strlen(anywhere));
}

// Gives the exit status, or -1 if the compiler did not start.
static int compile_and_store(const HostCompile *compile, const char *object) {
  g_autoptr(GPtrArray) command = list_new();
  list_add(command, compile->compiler);
  for (char **word = compile->argv; *word; word++)
    list_add(command, *word);
  g_autofree char *diagnostics = NULL, *part = g_strconcat(object, "-part", NULL);
  const int status = run(command, NULL, &diagnostics);
  if (!diagnostics)
    return -1;
  fputs(diagnostics, stderr);
  if (status == 0 && !*diagnostics && files_clone(compile->output, part, g_get_real_time(), NULL))
    rename(part, object);
  return status;
}

// Gives the exit status, or -1 if the command is to run as it is.
static int share(HostCompile *compile) {
  if (!read_command(compile))
    return -1;
  g_autofree char *key = digest_list(compile->key);
  g_autofree char *dir = g_build_filename(g_getenv(WRAPPER_SHARED_VARIABLE), key, NULL);
  // The note saves later builds from preprocessing such a source in vain.
  g_autofree char *is_unfit = files_read_note(dir, "unfit");
  if (is_unfit || !files_make_dir(dir, NULL))
    return -1;
  g_autofree char *source = digest_source(compile);
  if (!source) {
    files_write_note(dir, "unfit", "", NULL);
    return -1;
  }
  // Builds run side by side. The lock has the second wait for the first, and ends with the process.
  const int lock = open(dir, O_RDONLY | O_CLOEXEC);
  if (lock < 0 || flock(lock, LOCK_EX) != 0)
    return -1;
  g_autofree char *object = g_build_filename(dir, source, NULL);
  if (files_is_file(object) && files_clone(object, compile->output, g_get_real_time(), NULL))
    return 0;
  return compile_and_store(compile, object);
}

int shared_objects_compile(const char *compiler, char **argv) {
  g_unsetenv(WRAPPER_VARIABLE);
  HostCompile compile = {compiler, g_getenv(TREE_VARIABLE), argv, NULL, list_new(), list_new()};
  list_add(compile.preprocess, compiler);
  list_add(compile.preprocess, argv[0]);
  list_extend(compile.key, compile.preprocess);
  const int status = compile.tree ? share(&compile) : -1;
  UNREF_LISTS(compile.preprocess, compile.key);
  g_free(compile.output);
  if (status >= 0)
    return status;
  execv(compiler, argv);
  perror(compiler);
  return 1;
}
