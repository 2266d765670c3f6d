#include "explain/guard.h"

#include "base/list.h"
#include "catalog/releases.h"
#include "explain/parts.h"
#include "probe/flags.h"

#include <string.h>

// A version as the preprocessor counts it, or 0 when that is not known.
typedef int (*Measure)(const char *version, gpointer data);

// Untested versions beside a window count as affected: a workaround there costs less than a bug.
static char *condition(const Verdict *verdict, const char *macro, Measure measure, gpointer data) {
  g_autoptr(GPtrArray) windows = list_new();
  FOR_EACH (Window, window, verdict->windows) {
    const int after = window->last_good ? measure(window->last_good, data) : -1;
    const int before = window->fixed_in ? measure(window->fixed_in, data) : -1;
    g_autoptr(GPtrArray) bounds = list_new();
    if (!after || !before)
      return NULL;
    if (after > 0)
      list_addf(bounds, "%s > %d", macro, after);
    if (before > 0)
      list_addf(bounds, "%s < %d", macro, before);
    g_autofree char *both = list_join(bounds, " && ");
    list_addf(windows, "(%s)", *both ? both : "1");
  }
  g_autofree char *any = list_join(windows, " || ");
  return windows->len > 1 ? g_strdup_printf("(%s)", any) : g_steal_pointer(&any);
}

// `list` is NULL, or the list whose other compiler's version is wanted.
static int compiler_number(const char *version, gpointer list) {
  const char *own = list ? releases_counterpart(list, version) : version;
  g_autoptr(GPtrArray) parts = list_split(own, ".");
  int number = 0;
  for (guint i = 0; i < 3 && parts->len == 3; i++)
    number = number * (i == 2 ? 1000 : 100) + (int)g_ascii_strtoll(parts->pdata[i], NULL, 10);
  return number;
}

static gboolean can_guard(const Question *question) {
  const Status status = question->entry->verdict->status;
  return !strcmp(question->axis, AXIS_TOOLKIT) && question->probe->language == LANGUAGE_CUDA &&
         status != STATUS_INCONCLUSIVE && status != STATUS_GOOD;
}

char *guard_by_compiler(const Question *question, const json_t *explanation) {
  if (!can_guard(question))
    return NULL;
  const Verdict *verdict = question->entry->verdict;
  const gboolean nvrtc = !strcmp(question->list, LIST_NVRTC);
  // The two compilers of a release share their ptxas and headers, but not their front ends.
  const gboolean shared = json_says(explanation, "component", "ptxas") ||
                          json_says(explanation, "component", "headers");
  g_autofree char *own = condition(verdict, "CUDACC_VERSION", compiler_number, NULL);
  g_autofree char *other =
      shared ? condition(verdict, "CUDACC_VERSION", compiler_number, (gpointer)question->list)
             : NULL;
  g_autoptr(GPtrArray) needed = json_get_list(explanation, "flags");
  return g_strdup_printf(
      "#define CUDACC_VERSION (__CUDACC_VER_MAJOR__ * 100000 + __CUDACC_VER_MINOR__ * 1000 + "
      "__CUDACC_VER_BUILD__)\n"
      "#if %sdefined(__CUDACC_RTC__)%s\n#define AFFECTED %s\n"
      "#elif %s // %s was not tested%s\n#define AFFECTED %s\n#else\n#define AFFECTED 0\n#endif\n",
      nvrtc ? "" : "defined(__NVCC__) && !",
      flags_have(needed, FLAGS_DEBUG) ? " && defined(__CUDACC_DEBUG__)" : "", own,
      nvrtc ? "defined(__NVCC__) && !defined(__CUDACC_RTC__)" : "defined(__CUDACC_RTC__)",
      nvrtc ? "nvcc" : "NVRTC", other ? "; these are the same releases" : "", other ? other : "0");
}

typedef struct {
  Catalog *catalog;
  const char *list;
} Shelf;

static int cccl_number(const char *version, gpointer data) {
  const Shelf *shelf = data;
  const Install *toolkit = catalog_find(shelf->catalog, shelf->list, version);
  return toolkit ? parts_cccl_version(toolkit) : 0;
}

char *guard_by_headers(const Question *question, Catalog *catalog) {
  if (!can_guard(question))
    return NULL;
  Shelf shelf = {catalog, question->list};
  const Verdict *verdict = question->entry->verdict;
  const Reading *before = NULL;
  FOR_EACH (Reading, reading, verdict->readings) {
    if (reading->standing > STANDING_BAD || !cccl_number(reading->version, &shelf))
      continue;
    const int step =
        before ? cccl_number(reading->version, &shelf) - cccl_number(before->version, &shelf) : 1;
    if (step < 0 || (!step && before->standing != reading->standing))
      return NULL;
    before = reading;
  }
  g_autofree char *test = condition(verdict, "CUB_VERSION", cccl_number, &shelf);
  return test ? g_strdup_printf("#include <cub/version.cuh>\n#define AFFECTED %s\n", test) : NULL;
}
