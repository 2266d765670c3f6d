#include "explain/version_guard.h"

#include "build/mixed_toolkit.h"
#include "catalog/releases.h"
#include "probe/flags.h"

// A macro that holds a version: the compiler's, or with a `catalog` that of the toolkit's CCCL.
typedef struct {
  const char *name;
  Catalog *catalog;
  const char *list; // the toolkits' list in the catalog
} VersionMacro;

// The macro's value in a toolkit, or 0 when that is not known.
static int value_in(const VersionMacro *macro, const char *version) {
  if (macro->catalog) {
    const Install *toolkit = catalog_find(macro->catalog, macro->list, version);
    return toolkit ? mixed_toolkit_cccl_version(toolkit) : 0;
  }
  g_autoptr(GPtrArray) parts = list_split(version, ".");
  int number = 0;
  for (guint i = 0; i < 3 && parts->len == 3; i++)
    number = number * (i == 2 ? 1000 : 100) + (int)g_ascii_strtoll(parts->pdata[i], NULL, 10);
  return number;
}

// The test for lying between two versions, either of which may be NULL. NULL if the macro's
// value in one is not known.
static char *between(const VersionMacro *macro, const char *low, const char *high,
                     gboolean inclusive) {
  const int from = low ? value_in(macro, low) : -1;
  const int to = high ? value_in(macro, high) : -1;
  if (!from || !to)
    return NULL;
  g_autoptr(GPtrArray) bounds = list_new();
  if (low)
    list_addf(bounds, "%s %s %d", macro->name, inclusive ? ">=" : ">", from);
  if (high)
    list_addf(bounds, "%s %s %d", macro->name, inclusive ? "<=" : "<", to);
  return bounds->len ? list_join(bounds, " && ") : g_strdup("1");
}

// True in each window; with `untested`, also up to the passing versions beside it.
static char *condition(const Verdict *verdict, const VersionMacro *macro, gboolean untested) {
  g_autoptr(GPtrArray) windows = list_new();
  FOR_EACH (Window, window, verdict->windows) {
    g_autofree char *test = untested ? between(macro, window->last_good, window->fixed_in, FALSE)
                                     : between(macro, window->oldest_bad, window->last_bad, TRUE);
    if (!test)
      return NULL;
    list_addf(windows, "(%s)", test);
  }
  g_autofree char *any = list_join(windows, " || ");
  return windows->len > 1 ? g_strdup_printf("(%s)", any) : g_steal_pointer(&any);
}

// The two compilers of a release share their ptxas and headers, but the other one was not tried,
// and its front end may never lead to the fault.
static char *definitions(const Verdict *verdict, const char *list, gboolean needs_debug,
                         const VersionMacro *macro, const char *preamble) {
  g_autofree char *seen = condition(verdict, macro, FALSE);
  g_autofree char *possible = condition(verdict, macro, TRUE);
  if (!seen || !possible)
    return NULL;
  const gboolean nvrtc = !strcmp(list, LIST_NVRTC);
  return g_strdup_printf("%s\n#if %sdefined(__CUDACC_RTC__)%s\n"
                         "#define AFFECTED %s\n#define MAYBE_AFFECTED %s\n"
                         "#else\n#define AFFECTED 0\n#define MAYBE_AFFECTED 0\n#endif\n",
                         preamble, nvrtc ? "" : "defined(__NVCC__) && !",
                         needs_debug ? " && defined(__CUDACC_DEBUG__)" : "", seen, possible);
}

static gboolean can_guard(const Question *question) {
  const Status status = question->answer->verdict->status;
  return !strcmp(question->axis, AXIS_TOOLKIT) && question->probe->language == LANGUAGE_CUDA &&
         status != STATUS_INCONCLUSIVE && status != STATUS_GOOD;
}

char *version_guard_of_verdict(const Verdict *verdict, const char *list, gboolean needs_debug) {
  return definitions(verdict, list, needs_debug, &(VersionMacro){.name = "CUDACC_VERSION"},
                     "#define CUDACC_VERSION (__CUDACC_VER_MAJOR__ * 100000 + "
                     "__CUDACC_VER_MINOR__ * 1000 + __CUDACC_VER_BUILD__)");
}

char *version_guard_by_compiler(const Question *question, const Explanation *explanation) {
  if (!can_guard(question))
    return NULL;
  return version_guard_of_verdict(question->answer->verdict, question->list,
                                  flags_have(explanation->flags, FLAGS_DEBUG));
}

char *version_guard_by_headers(const Question *question, const Explanation *explanation,
                               Catalog *catalog) {
  if (!can_guard(question))
    return NULL;
  const VersionMacro macro = {"CUB_VERSION", catalog, question->list};
  const VersionResult *before = NULL;
  FOR_EACH (VersionResult, result, question->answer->verdict->results) {
    if (result->counts_as > COUNTS_AS_BAD || !value_in(&macro, result->version))
      continue;
    // The macro must never go down, and must go up wherever the outcome changes.
    const int step =
        before ? value_in(&macro, result->version) - value_in(&macro, before->version) : 1;
    if (step < 0 || (!step && before->counts_as != result->counts_as))
      return NULL;
    before = result;
  }
  return definitions(question->answer->verdict, question->list,
                     flags_have(explanation->flags, FLAGS_DEBUG), &macro,
                     "#include <cub/version.cuh>");
}
