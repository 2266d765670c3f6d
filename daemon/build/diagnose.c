// Compilers indent the source lines that they quote, so only lines that start at the margin count.
#include "build/diagnose.h"

#include "model/child_outcome.h"
#include "model/command_output.h"
#include "model/components.h"
#include "model/nvrtc_status.h"
#include "model/quotes.h"

#define AT_MARGIN "(?i)^(?=\\S).*\\K"

static void diagnose_exit(Trial *trial, const ChildResult *result, gboolean nvrtc, gboolean retry) {
  g_autofree char *log = quotes_remove(result->output, FALSE);
  g_autofree char *killed = text_line_with(
      "^Killed$|^(?=\\S).*\\K(due to signal (9|15|25)\\b|(Killed|Terminated) signal)", log);
  g_autofree char *starved = text_line_with(
      AT_MARGIN "(out of memory|memory exhausted|cannot allocate memory|memory allocation failure|"
                "instance of 'std::bad_alloc|NVRTC_ERROR_OUT_OF_MEMORY)",
      log);
  g_autofree char *crashed = text_line_with(
      AT_MARGIN
      "(died due to signal|died with status|segmentation fault|internal (compiler )?error)",
      log);
  g_autofree char *diagnostic = *log ? command_output_error_line(log) : child_describe(result);
  if (killed || (starved && !retry))
    trial_set_aside(trial, OUTCOME_ERROR, "%s", killed ? killed : starved);
  else if (starved)
    trial_fail(trial, KIND_OUT_OF_MEMORY, starved);
  else if (nvrtc && result->code == NVRTC_EXIT_BAD_OPTION)
    trial_skip_missing(trial, "%s", diagnostic);
  else if (nvrtc && result->code == NVRTC_EXIT_BROKEN && !crashed)
    trial_set_aside(trial, OUTCOME_ERROR, "NVRTC does not work: %s", diagnostic);
  else if (crashed || (nvrtc && result->code != NVRTC_EXIT_REJECTED))
    trial_fail(trial, KIND_CRASH, crashed ? crashed : diagnostic);
  else
    trial_fail(trial, KIND_COMPILE_ERROR, diagnostic);
}

void diagnose_compile(Trial *trial, const ChildResult *result, gboolean nvrtc, gboolean retry) {
  if (!child_outcome_judge(trial, result, retry, FALSE) && result->code)
    diagnose_exit(trial, result, nvrtc, retry);
}

GPtrArray *diagnose_includes(const BuildSpec *spec) {
  GPtrArray *includes = list_copy(spec->toolkit->includes);
  g_autoptr(GPtrArray) additions = build_spec_additions(spec);
  FOR_EACH (Install, install, additions)
    if (install->library)
      list_extend(includes, install->includes);
  return includes;
}

static gboolean was_read(const Install *install, const Trace *trace) {
  g_autoptr(GPtrArray) places = list_copy(install->includes);
  list_extend(places, install->libraries);
  if (!install->library) // that may lie in the toolkit's own prefix
    list_add(places, install->prefix);
  FOR_EACH (char, file, trace->files)
    FOR_EACH (char, place, places)
      if (files_is_under(file, place) && files_is_file(file))
        return TRUE;
  return FALSE;
}

void diagnose_unused_versions(Trial *trial, const BuildSpec *spec, const Trace *trace) {
  FOR_EACH (Install, other, spec->others)
    if (trial->outcome == OUTCOME_PASS && !was_read(other, trace))
      trial_set_aside(trial, OUTCOME_SKIP,
                      "it read no file of version %s in %s, so it says nothing of that; check what "
                      "it includes%s",
                      other->version, other->prefix,
                      other->library ? " and links" : ", and the axis's `include`");
}

void diagnose_foreign_header(Trial *trial, const BuildSpec *spec, const char *path) {
  g_autofree char *header = text_capture("/include/(.+)", path, 1);
  const Component *component = header ? component_of_header(header) : NULL;
  g_autofree char *reason =
      g_strdup_printf("this toolkit lacks a header, and %s is another toolkit's", path);
  g_autoptr(GPtrArray) includes = diagnose_includes(spec);
  if (component && component_is_installed(component, includes))
    trial_skip_missing(trial, "%s", reason);
  else if (component && component->links)
    missing_file_blame_install(trial, header, component);
  else
    trial_set_aside(trial, OUTCOME_SKIP, "%s; " MISSING_FILE_INSTALL_FIX, reason);
}

static double number_at(const GPtrArray *numbers, guint index) {
  return index < numbers->len ? g_ascii_strtod(numbers->pdata[index], NULL) : 0;
}

void diagnose_resources(json_t *metrics, const char *log) {
  g_autoptr(GPtrArray) registers = text_capture_all("\\bUsed (\\d+) registers", log);
  g_autoptr(GPtrArray) stores = text_capture_all("(\\d+) bytes spill stores", log);
  g_autoptr(GPtrArray) loads = text_capture_all("(\\d+) bytes spill loads", log);
  double most_registers = 0, most_spills = 0;
  for (guint i = 0; i < MAX(registers->len, stores->len); i++) {
    most_registers = MAX(most_registers, number_at(registers, i));
    most_spills = MAX(most_spills, number_at(stores, i) + number_at(loads, i));
  }
  if (registers->len)
    json_object_set_new(metrics, "registers", json_integer((json_int_t)most_registers));
  if (stores->len)
    json_object_set_new(metrics, "spills", json_integer((json_int_t)most_spills));
}
