#include "model/command_output.h"

#define PROGRESS                                                                                   \
  "^(\\[ *\\d+%\\] (Built|Building|Linking|Generating)|\\[\\d+/\\d+\\] "                           \
  "(Building|Linking|Generating)|g?make(\\[\\d+\\])?: |ninja: no work).*\\n?"
// With the source that it quotes, and the notes that follow it.
#define COMPILER_WARNING                                                                           \
  "^(nvcc warning *:|(ptxas|nvlink)\\b.*\\bwarning *:|\\S.*(\\(\\d+\\)|:\\d+): "                   \
  "(warning|note|remark)\\b|Remark: The warnings|CMake (Deprecation "                              \
  ")?Warning).*(\\n(\\h.*)?$)*\\n?"
// What wraps an error, or is a command line that only looks like one.
#define WRAPPING                                                                                   \
  "^(ninja: build stopped|FAILED: |Errors while running CTest|The following tests FAILED|"         \
  "\\d+% tests passed|Output from these tests|Use \"--rerun-failed|\\h*error: subprocess-exited|"  \
  ".*\\h-W(no-)?error\\b).*\\n?"

char *command_output_error_line(const char *output) {
  static const char *const clues[] = {
      "^\\w*(Error|Exception)\\b.*\\n*\\z", // the end of a Python traceback
      ("undefined reference|multiple definition|cannot find -l|"
       "(?i)\\b(error|fatal)\\b\\s*(#[\\w-]+)?\\s*:"),
      "(?i)\\berror\\b|\\bfail|\\bassert",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(clues); i++) {
    char *line = text_line_with(clues[i], output);
    if (line)
      return line;
  }
  return text_last_line(output);
}

char *command_output_compile_error(const char *output) {
  return text_line_with("^\\h*\\S.*?(\\(\\d+\\)|:\\d+): (fatal |catastrophic |internal compiler "
                        ")?error( #[\\w-]+)?: |"
                        "^\\h*(nvcc|ptxas|nvlink|fatbinary|cicc)\\b.*\\b(error|fatal) *: |"
                        "\\b(undefined reference to|multiple definition of) |\\bld: cannot find |"
                        "^\\S*(cc1(plus)?|gcc|\\+\\+): (fatal )?error: ",
                        output);
}

// A failed check of pytest, GoogleTest, Catch2, doctest, CMake or C's assert.
static char *failed_check(const char *output) {
  static const char *const forms[] = {
      "^E {3,}(\\S.*)",
      "^(\\S+:\\d+: Failure(?:\\n[^[\\n].*){1,4})",
      "^(\\S+:\\d+: (?:FAILED|(?:FATAL )?ERROR):.*(?:\\n  \\S.*)?)",
      "^(CMake Error.*(?:\\n+  \\S.*){0,2})",
      "^(.*\\bAssertion [`'].*['`] failed.*)",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
    char *check = text_capture(forms[i], output, 1);
    if (check) {
      text_edit(&check, "\\s+", " ");
      text_edit(&check, "^.{300}\\K.*", "");
      return check;
    }
  }
  return NULL;
}

// CTest prints a failed test's output below the line that names it.
static char *failed_ctest(const char *output) {
  static const char form[] = "^ *\\d+/\\d+ Test +#\\d+: (.*\\*\\*\\*(?!Skipped).*)\\n((?:(?! "
                             "*Start +\\d+: |\\d+% tests passed).*\\n)*+)";
  g_autofree char *printed = text_capture(form, output, 2);
  if (!printed)
    return NULL;
  if (*g_strstrip(printed))
    return command_output_error_line(printed);
  char *line = text_capture(form, output, 1);
  text_edit(&line, " \\.*\\*\\*\\*", ": ");
  text_edit(&line, "\\h+[\\d.]+ sec$", "");
  return line;
}

char *command_output_diagnostic(const char *output) {
  char *line = command_output_compile_error(output);
  line = line ? line : failed_check(output);
  line = line ? line : failed_ctest(output);
  if (line)
    return line;
  g_autofree char *rest = command_output_without_progress(output);
  text_edit(&rest, WRAPPING, "");
  // make's own errors, such as a missing rule, are all that is left of some failures.
  g_autofree char *of_make = text_line_with(
      "^g?make\\S*: (\\*\\*\\* (?!\\[)|.*: (No such file|Command not found))", output);
  if (of_make)
    return g_steal_pointer(&of_make);
  return command_output_error_line(*g_strstrip(rest) ? rest : output);
}

char *command_output_no_test(const char *output) {
  static const char none_ran[] =
      "^No tests were found!!!|^No test configuration file found|\\*\\*\\*(Skipped|Not Run "
      "\\(Disabled\\))|" // CTest
      "^=* ?(no tests ran|\\d+ (skipped|deselected)(, \\d+ (deselected|warnings?))*) in "
      "[\\d.]+s|"                                                              // pytest
      "^Ran 0 tests in |^Ran (\\d+) tests? in .*\\n+OK \\(skipped=\\g{-1}\\)|" // unittest
      "^\\[  PASSED  \\] 0 tests|"                                             // GoogleTest
      "^No tests ran$|^No test cases matched|^test cases: +(\\d+) \\| \\g{-1} "
      "skipped|^\\[doctest\\] test cases: +0 ";
  static const char some_ran[] =
      "Test +#\\d+: .* Passed |\\b[1-9]\\d* (passed|failed|xfailed)\\b|^\\[  PASSED  \\] "
      "[1-9]|^OK$|^All tests passed \\([1-9]";
  char *line = text_line_with(none_ran, output);
  if (line && text_matches(some_ran, output))
    g_clear_pointer(&line, g_free);
  return line;
}

char *command_output_without_progress(const char *output) {
  char *rest = g_strdup(output);
  if (strstr(rest, "-- Configuring "))
    text_edit(&rest, "^-- .*\\n?", "");
  if (strstr(rest, "make") || strstr(rest, "] ") || strstr(rest, "ninja"))
    text_edit(&rest, PROGRESS, "");
  if (strstr(rest, "arning"))
    text_edit(&rest, COMPILER_WARNING, "");
  return rest;
}
