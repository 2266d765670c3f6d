#include "explain/builtin_headers.h"

#include "build/mixed_toolkit.h"
#include "catalog/releases.h"

#define HEADER_GUARD "__CUDA_RUNTIME_H__"

static void write_or_skip(Experiment *experiment, const char *path, const char *text) {
  g_autoptr(GError) error = NULL;
  if (!mixed_toolkit_write(path, text, &error))
    experiment_skip(experiment, "%s", error->message);
}

// The header is one string in libnvrtc-builtins. Gives it from its include guard on, or NULL.
static char *read_header(const Install *nvrtc) {
  static const char start[] = "\n#if !defined(" HEADER_GUARD ")";
  g_autofree char *dir = g_path_get_dirname(nvrtc->compiler);
  g_autofree char *minor = releases_minor(nvrtc->version);
  g_autofree char *path = g_strdup_printf("%s/libnvrtc-builtins.so.%s", dir, minor);
  g_autoptr(GMappedFile) library = g_mapped_file_new(path, FALSE, NULL);
  const char *bytes = library ? g_mapped_file_get_contents(library) : NULL;
  if (!bytes)
    return NULL;
  const gsize length = g_mapped_file_get_length(library);
  const char *found = memmem(bytes, length, start, strlen(start));
  return found ? g_strndup(found, strnlen(found, length - (gsize)(found - bytes))) : NULL;
}

// With its include guard defined, NVRTC skips its own.
void builtin_headers_replace(Experiment *experiment, const Home *home, const Install *own,
                             const Install *donor) {
  g_autofree char *header = read_header(donor);
  if (!header) {
    experiment_skip(experiment, "the built-in header of %s cannot be read", donor->version);
    return;
  }
  g_autofree char *text = g_strconcat("#undef " HEADER_GUARD, header, NULL);
  g_autofree char *path = g_strdup_printf("%s/parts/%.16s/builtin.h", home->cache, donor->build);
  write_or_skip(experiment, path, text);
  GPtrArray *flags = experiment->variant.flags;
  g_ptr_array_insert(flags, 0, g_strconcat("--pre-include=", path, NULL));
  g_ptr_array_insert(flags, 0, g_strdup("-D" HEADER_GUARD));
  g_autofree char *unchecked = mixed_toolkit_without_version_check(home, own);
  if (unchecked && !toolchain_get(experiment->toolchain, AXIS_CCCL))
    list_addf(flags, "-I%s", unchecked);
}

// A source that compiles only if `name` is declared before its first line.
static Experiment *add_lookup(ExperimentSet *set, const Side *side, const char *name) {
  const Question *question = set->context.question;
  g_autofree char *label =
      g_strdup_printf("%s-declares-%s", side == &question->good ? "good" : "bad", name);
  g_autofree char *source = g_strdup_printf("namespace lookup { using ::%s; }\n", name);
  Experiment *lookup = experiment_set_add(set, side, label, "on a source that only names %s", name);
  Probe *probe = experiment_set_source(lookup, source);
  g_ptr_array_set_size(lookup->variant.flags, 0);
  lookup->trials = 1;
  lookup->like = NULL;
  lookup->is_tool = probe->compile_only = TRUE;
  probe->must_not_compile = FALSE;
  probe->symptom = NULL;
  probe->file = lookup->file = g_strdup_printf("%s/parts/names/%s.cu", question->home->cache, name);
  write_or_skip(lookup, lookup->file, source);
  return lookup;
}

BuiltinHeaders builtin_headers_begin(ExperimentSet *set) {
  const Question *question = set->context.question;
  BuiltinHeaders builtin = {0};
  g_autoptr(GPtrArray) quoted =
      text_capture_all(" \"([A-Za-z_]\\w{0,99})[\"(<: ]", set->bad->reason);
  g_autoptr(GPtrArray) names = list_new();
  FOR_EACH (char, name, quoted)
    if (names->len < BUILTIN_MOST_NAMES)
      list_add_once(names, name);
  Experiment **next = builtin.lookups;
  FOR_EACH (char, name, names) {
    *next++ = add_lookup(set, &question->good, name);
    *next++ = add_lookup(set, &question->bad, name);
  }
  return builtin;
}

gboolean builtin_headers_conclude(ExperimentSet *set, const BuiltinHeaders *builtin) {
  for (Experiment *const *lookup = builtin->lookups; *lookup; lookup++) {
    if (experiment_is(*lookup, RESULT_PASSES)) {
      experiment_set_claim(set, CITING(*lookup, set->bad),
                           "The error is about a name that is built into NVRTC.");
      return TRUE;
    }
  }
  return FALSE;
}
