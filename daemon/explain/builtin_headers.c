#include "explain/builtin_headers.h"

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>

// A source that compiles only if `name` is declared before its first line.
static Experiment *add_lookup(Inquest *inquest, const Side *side, const char *name) {
  const Question *question = inquest->rig.question;
  g_autofree char *label =
      g_strdup_printf("%s-declares-%s", side == &question->good ? "good" : "bad", name);
  g_autofree char *source = g_strdup_printf("namespace lookup { using ::%s; }\n", name);
  Experiment *lookup = inquest_add(inquest, side, label, "on a source that only names %s", name);
  experiment_set_source(lookup, source);
  g_ptr_array_set_size(lookup->variant.flags, 0);
  lookup->trials = 1;
  lookup->is_tool = lookup->probe.compile_only = TRUE;
  lookup->probe.symptom = NULL;
  lookup->probe.file = lookup->file =
      g_strdup_printf("%s/parts/names/%s.cu", question->home->cache, name);
  g_autoptr(GError) error = NULL;
  if (!files_is_file(lookup->file) &&
      !files_write(lookup->file, source, strlen(source), FILES_PLAIN, &error))
    experiment_excuse(lookup, "%s", error->message);
  return lookup;
}

BuiltinHeaders builtin_headers_begin(Inquest *inquest) {
  const Question *question = inquest->rig.question;
  const Built *built = inquest->bad->task->built;
  BuiltinHeaders builtin = {.in_log = built && strstr(built->probe->output, "nvrtc_builtin_header")};
  g_autoptr(GPtrArray) quoted =
      text_capture_all(" \"([A-Za-z_]\\w{0,99})[\"(<: ]", inquest->bad->reason);
  g_autoptr(GPtrArray) names = list_new();
  FOR_EACH (char, name, quoted)
    if (names->len < BUILTIN_MOST_NAMES)
      list_add_once(names, name);
  Experiment **next = builtin.lookups;
  FOR_EACH (char, name, names) {
    *next++ = add_lookup(inquest, &question->good, name);
    *next++ = add_lookup(inquest, &question->bad, name);
  }
  return builtin;
}

gboolean builtin_headers_conclude(Inquest *inquest, const BuiltinHeaders *builtin) {
  if (builtin->in_log) {
    inquest_claim(inquest, CITING(inquest->bad), "NVRTC's message names its built-in header.");
    return TRUE;
  }
  for (Experiment *const *lookup = builtin->lookups; *lookup; lookup++) {
    if (experiment_is(*lookup, RESULT_PASSES)) {
      inquest_claim(inquest, CITING(*lookup, inquest->bad),
                    "The error is about a name that NVRTC's built-in headers declare.");
      return TRUE;
    }
  }
  return FALSE;
}
