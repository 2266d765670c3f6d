// The form is told from the code by patterns, without a preprocessor. Wherever a wrong guess would
// let a probe pass without making its checks, the probe is refused and the message says what to
// add.
#include "probe/form.h"

#include "probe/code.h"
#include "probe/flags.h"
#include "probe/kind.h"
#include "probe/source.h"
#include "replay/recording.h"

#define KERNEL_FORM "`extern \"C\" __global__ void probe(unsigned *out, const unsigned *in)`"
#define CUDA_KERNEL "__global__[^;{}]*?\\bprobe\\s*\\(([^)]*)\\)"
#define PTX_KERNEL "\\.entry\\s+probe\\b\\s*(?:\\(([^)]*)\\))?"
#define CHECK "\\bCUBISECT_(CHECK|CHECK_EQ|REQUIRE|CUDA)\\s*\\("
// How the usual test and benchmark frameworks are asked to supply main.
#define FRAMEWORK_MAIN                                                                             \
  "\\b(BENCHMARK_MAIN|NVBENCH_MAIN|CATCH_CONFIG_MAIN|DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN|"          \
  "BOOST_TEST_MODULE|BOOST_TEST_MAIN)\\b|(-l|\\blib)(gtest_main|gmock_main|benchmark_main|"        \
  "Catch2Main)\\b"

// Pasted code that every version would reject, or that a shell would run as something else.
static gboolean check_pasting(const Probe *probe, const char *code, int *line, GError **error) {
  *line = code_line_of("^\\h*```", code);
  if (*line)
    return error_set(error, "this is a Markdown fence; remove the ``` lines, and any text outside "
                            "them");
  *line = code_line_of(FLAGS_ODD_SPACE, code);
  if (*line)
    return error_set(error,
                     "this line has a non-breaking or invisible space, as code from a web page "
                     "often has; `sed -i 's/\\xc2\\xa0/ /g' %s` replaces the usual kind",
                     probe->file);
  *line = code_line_of("[\\x{2018}\\x{2019}\\x{201C}\\x{201D}]", code);
  return !*line || error_set(error, "this line has a typographic quote; type a plain one");
}

// A shell carries on after a file that it cannot read, and may well exit 0.
static gboolean check_sourced_files(const Probe *probe, int *line, GError **error) {
  static const char sourced[] =
      "^\\h*(?:source|\\.)\\h+\"?(?:\\./|\\$\\(dirname [^)]*\\)\"?/)?([\\w.-]+)\"?\\h*$";
  if (probe->language != LANGUAGE_SHELL || probe->folder)
    return TRUE;
  g_autofree char *name = text_capture(sourced, probe->source, 1);
  g_autofree char *path = g_build_filename(probe->dir, name, NULL);
  if (!files_is_file(path))
    return TRUE;
  *line = code_line_of(sourced, probe->source);
  return error_set(error,
                   "a script runs without the files beside it; put it in a folder as probe.sh, "
                   "with %s",
                   name);
}

// A kernel named `probe` that could not be launched must not pass for one that is only compiled.
static gboolean find_kernel(Probe *probe, const char *code, GError **error) {
  const gboolean ptx = probe->language == LANGUAGE_PTX;
  probe->kind = &kind_compile_only;
  if (!text_matches(ptx ? PTX_KERNEL : CUDA_KERNEL, code))
    return TRUE;
  g_autofree char *parameters = text_capture(ptx ? PTX_KERNEL : CUDA_KERNEL, code, 1);
  const gboolean fits = parameters && text_matches(ptx ? "\\A[^,]*64[^,]*,[^,]*64[^,]*\\z"
                                                       : "\\A[^,]*[*[][^,]*,[^,]*[*[][^,]*\\z",
                                                   parameters);
  const gboolean exported =
      ptx || text_matches("extern\\s*\"C\"\\s*(\\{|[^;{}]*\\bprobe\\s*\\()", code);
  if (fits && exported)
    probe->kind = &kind_kernel;
  return probe->kind == &kind_kernel || probe->compile_only || !(fits || exported) ||
         error_set(error, "to be launched, the kernel must be " KERNEL_FORM
                          "; to only compile it, add 'probe.stage: compile'");
}

// The source's code, and after it that of its headers and further sources, and its flags.
static char *whole_code(const Probe *probe, const char *code) {
  g_autoptr(GString) user = g_string_new(code);
  FOR_EACH (Variant, variant, probe->variants) {
    g_autofree char *flags = list_join(variant->flags, " ");
    text_edit(&flags, "(?:^| )(?:-D ?|--define-macro[ =])(\\w+)\\S*", "\n#define \\1\n");
    g_string_append_printf(user, "\n%s\n", flags);
  }
  g_autofree char *others = source_other_code(probe);
  g_autofree char *in_effect = *others ? code_in_effect(others, user->str) : NULL;
  return g_strconcat(user->str, in_effect, NULL);
}

static gboolean links_sources(const Probe *probe) {
  const Variant *first = probe->variants->pdata[0];
  for (guint i = 0; i < first->flags->len; i++)
    if (flags_is_input(first->flags, i))
      return TRUE;
  return FALSE;
}

static gboolean is_compiled_only(const Probe *probe) {
  gboolean stops_early = TRUE;
  FOR_EACH (Variant, variant, probe->variants)
    stops_early &= flags_stop_early(variant->flags);
  return probe->compile_only || stops_early;
}

// A check that is never made cannot fail, and would make every version look good.
static gboolean check_checks_run(const Probe *probe, const char *whole, GError **error) {
  if (probe->compile_only || (probe->kind == &kind_program && is_compiled_only(probe)))
    return TRUE;
  g_autofree char *kernel =
      code_unlaunched_check(whole, probe->kind == &kind_kernel ? "probe" : NULL);
  if (kernel && probe->kind != &kind_compile_only)
    return error_set(error, "the kernel %s has checks, but is never launched; launch or remove it",
                     kernel);
  if (probe->kind == &kind_program && text_matches("\\bCUBISECT_CHECK(_EQ)?\\s*\\(", whole) &&
      !text_matches("<<<|(?i:launch(?!_bounds))|\\b(thrust|cub)\\b|Graph", whole) &&
      !text_matches("^\\h*#\\h*include\\h*\"(?!cubisect\\.h)", probe->source) &&
      !links_sources(probe))
    return error_set(error, "nothing runs these checks; launch their kernel from main");
  if (probe->kind == &kind_compile_only && text_matches(CHECK, whole))
    return error_set(error, "nothing runs these checks; make the kernel " KERNEL_FORM
                            ", or add a main; to only compile it, add 'probe.stage: compile'");
  return TRUE;
}

static gboolean find_cuda_form(Probe *probe, const char *code, int *line, GError **error) {
  // Projects often keep CUDA in .cpp files, and compile them with -x cu.
  if (text_matches("<<<|\\b__global__\\b", code) ||
      text_matches("^\\h*#\\h*include\\h*[<\"](.*\\.cuh?[>\"]|thrust/device_)", probe->source) ||
      (strstr(code, "__device__") && !strstr(code, "__CUDACC__")))
    probe->host_language = NULL;
  const gboolean has_main = code_defines_main(code);
  g_autofree char *whole =
      has_main && !strstr(code, "CUBISECT_CHECK") ? g_strdup(code) : whole_code(probe, code);
  // A header's main does not make a program of a kernel probe, or of one for NVRTC.
  const gboolean may_be_program = probe->compiler != COMPILER_NVRTC &&
                                  (links_sources(probe) || !text_matches(CUDA_KERNEL, code));
  const gboolean main_elsewhere =
      code_defines_main(whole) || text_matches(FRAMEWORK_MAIN, whole) ||
      (probe->wants_run && probe->compiler != COMPILER_JIT && !text_matches(CUDA_KERNEL, whole));
  *line = MAX(code_line_of(CUDA_KERNEL, code), 1);
  if (has_main || (may_be_program && main_elsewhere))
    probe->kind = &kind_program;
  else if (!find_kernel(probe, whole, error))
    return FALSE;
  *line = MAX(code_line_of(CHECK, code), 1);
  return check_checks_run(probe, whole, error);
}

// Python would only define such tests, and exit 0.
static gboolean only_defines_tests(const char *code) {
  g_autoptr(GPtrArray) names =
      text_capture_all("^(?:(?:async )?def (?=test)|class (?=Test|\\w+\\(.*TestCase))(\\w+)", code);
  FOR_EACH (char, name, names) {
    g_autofree char *call = g_strconcat("(?<!def |class )\\b", name, "\\b", NULL);
    if (g_regex_match_simple(call, code, 0, 0))
      return FALSE;
  }
  return names->len &&
         !text_matches("\\b__name__\\h*==|\\b(pytest|unittest)\\.main\\(|\\bglobals\\(", code);
}

static gboolean check_recording(const Probe *probe, GError **error) {
  if (!probe->folder || strchr(probe->replay, '/') || *probe->replay == '.')
    return error_set(error, "a replay is a folder, and probe.replay names a file in it");
  g_autofree char *path = g_build_filename(probe->dir, probe->replay, NULL);
  Recording *recording = recording_read(path);
  const gboolean is_whole = recording != NULL;
  recording_free(recording);
  return is_whole ||
         error_set(error, "%s is %s; `cubisect isolate` makes one", path,
                   files_is_file(path) ? "not a whole recording of a launch" : "missing");
}

gboolean form_detect(Probe *probe, int *line, GError **error) {
  if (probe->project_dir && probe->language == LANGUAGE_SHELL) {
    probe->kind = &kind_project;
    return TRUE;
  }
  const gboolean script = probe->language == LANGUAGE_PYTHON || probe->language == LANGUAGE_SHELL;
  g_autofree char *code = script ? code_bare_script(probe->source) : code_bare(probe->source);
  if (!check_pasting(probe, code, line, error))
    return FALSE;
  *line = 1;
  if (script) {
    probe->kind = &kind_script;
    probe->is_pytest_file = probe->language == LANGUAGE_PYTHON && only_defines_tests(code);
    return check_sourced_files(probe, line, error);
  }
  if (probe->replay) {
    probe->kind = &kind_replay;
    probe->host_language = NULL;
    return check_recording(probe, error);
  }
  if (probe->language == LANGUAGE_CUDA)
    return find_cuda_form(probe, code, line, error);
  if (!text_matches("^\\s*\\.version\\s", code) || !text_matches("^\\s*\\.target\\s", code))
    return error_set(error, "PTX must start with its .version and .target lines; add them");
  *line = MAX(code_line_of(PTX_KERNEL, code), 1);
  return find_kernel(probe, code, error);
}
