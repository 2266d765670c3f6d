// The search runs the bad build with some kernels swapped for the good build's. A guilty set is
// then confirmed in the good build, with only its kernels swapped for the bad ones.
//
// A kernel can be swapped once both builds have launched it. The bad build may stop at its failure,
// so it is run again for as long as swapping what is known lets it reach more kernels.
#include "isolate/guilty_kernels.h"

#include "base/child.h"
#include "isolate/launch_log.h"
#include "replay/recording.h"

enum { MOST_NAMED = 3 };

typedef struct {
  Isolator *isolator;
  LaunchLog *log;
  GPtrArray *candidates; // keys
  // The run that is being made.
  BuildSide side;
  const GPtrArray *swapped;
  gboolean compares;
} KernelSearch;

void recorded_kernel_free(RecordedKernel *recorded) {
  if (recorded)
    FREE_ALL(recorded->recording, recorded->kernel, recorded->name, recorded->nvrtc_source,
             recorded->ptx, recorded);
}

static char *plain_name(const WatchedKernel *kernel) {
  const char *mangled = kernel->name[kernel->name[BUILD_BAD] ? BUILD_BAD : BUILD_GOOD];
  g_autoptr(GPtrArray) argv = list_split("c++filt --no-params --", " ");
  list_add(argv, mangled);
  g_autoptr(GPtrArray) env = list_new();
  child_pass_env(env, "PATH");
  g_autoptr(ChildResult) result = child_run(&(ChildSpec){.argv = argv, .env = env});
  char *name = child_succeeded(result) ? text_last_line(result->output) : g_strdup(mangled);
  text_edit(&name, "\\(anonymous namespace\\)::", "");
  return name;
}

static gboolean prepare(gpointer data, GError **error) {
  const KernelSearch *search = data;
  return launch_log_begin(search->log, search->side, search->swapped, search->compares, error);
}

static char *check(gpointer data, G_GNUC_UNUSED const Experiment *experiment) {
  const KernelSearch *search = data;
  launch_log_end(search->log, search->side);
  if (launch_log_event(search->log, LAUNCH_NOT_SWAPPED))
    return g_strdup("a kernel could not be swapped");
  return NULL;
}

static MixResult run(KernelSearch *search, BuildSide side, const GPtrArray *swapped,
                     MixPurpose purpose) {
  const Question *question = search->isolator->context.question;
  const Side *own = side == BUILD_BAD ? &question->bad : &question->good;
  const Side *other = side == BUILD_BAD ? &question->good : &question->bad;
  search->side = side;
  search->swapped = swapped;
  g_autofree char *keys = list_join(swapped, " ");
  // The result of a recording run is in its files, and so it is never taken from an earlier one.
  g_autofree char *key = search->compares ? g_uuid_string_random()
                                          : g_strjoin(" ", "kernels", own->version, keys, NULL);
  g_autofree char *description = search->compares
                                     ? g_strdup("the run that compares each launch of both builds")
                                     : g_strdup_printf("%s with %u of its kernels from %s",
                                                       own->version, swapped->len, other->version);
  return isolator_run(search->isolator, &(TestRun){.key = key,
                                                   .description = description,
                                                   .side = own,
                                                   .launch_dir = search->log->dir,
                                                   .purpose = purpose,
                                                   .prepare = prepare,
                                                   .check = check,
                                                   .data = search});
}

static MixResult try_kernels(const GPtrArray *bad_keys, MixPurpose purpose, gpointer data) {
  KernelSearch *search = data;
  if (purpose == MIX_ALONE)
    return run(search, BUILD_GOOD, bad_keys, purpose);
  g_autoptr(GPtrArray) good_keys = list_copy(search->candidates);
  REMOVE_IF(char, key, good_keys, list_has(bad_keys, key));
  return run(search, BUILD_BAD, good_keys, purpose);
}

static GPtrArray *list_candidates(const KernelSearch *search, KernelFilter filter, gpointer data) {
  GPtrArray *keys = list_new();
  FOR_EACH (WatchedKernel, kernel, search->log->kernels)
    if (kernel->plan[BUILD_BAD] && !kernel->obstacle && filter(kernel->name[BUILD_BAD], data))
      list_add(keys, kernel->key);
  return keys;
}

// The suspects that are left when swapping every other kernel does not mend the test.
static gboolean stop_unmended(const KernelSearch *search, KernelFilter filter, gpointer data) {
  g_autoptr(GPtrArray) suspects = list_new();
  guint count = 0;
  FOR_EACH (WatchedKernel, kernel, search->log->kernels) {
    const char *why =
        kernel->image[BUILD_GOOD] ? kernel->obstacle : "the good build launches none of this name";
    if (!why || !kernel->image[BUILD_BAD] || !filter(kernel->name[BUILD_BAD], data) ||
        ++count > MOST_NAMED)
      continue;
    g_autofree char *name = plain_name(kernel);
    list_addf(suspects, " %s cannot be swapped: %s.", name, why);
  }
  if (count > MOST_NAMED)
    list_addf(suspects, " Nor can %u more.", count - MOST_NAMED);
  g_autofree char *text = list_join(suspects, "");
  return isolator_stop(search->isolator, "%s, so the fault may be in host code or in a library.%s",
                       search->candidates->len ? "Swapping its kernels does not mend the test"
                                               : "No kernel that can be swapped differs",
                       text);
}

static gboolean find_candidates(KernelSearch *search, KernelFilter filter, gpointer data) {
  Isolator *isolator = search->isolator;
  const Isolation *isolation = isolator->isolation;
  g_autoptr(GPtrArray) none = list_new();
  const MixResult good = run(search, BUILD_GOOD, none, MIX_SEARCHING);
  if (good != MIX_PASSES)
    return isolator_stop(isolator, "The test does not pass on %s now: %s", isolation->good,
                         isolator->reason);
  if (!search->log->kernels->len)
    return isolator_stop(isolator, "The test was not seen to launch a kernel of its own.");
  MixResult bad = run(search, BUILD_BAD, none, MIX_SEARCHING);
  while (bad == MIX_PASSES && isolator_try_harder(isolator))
    bad = run(search, BUILD_BAD, none, MIX_SEARCHING);
  if (bad != MIX_FAILS)
    return isolator_stop(isolator,
                         "The test does not fail on %s while its launches are watched. %s",
                         isolation->bad, isolator->reason);
  while (bad != MIX_PASSES) {
    g_autofree char *before = list_join(search->candidates, " ");
    g_ptr_array_unref(search->candidates);
    search->candidates = list_candidates(search, filter, data);
    g_autofree char *now = list_join(search->candidates, " ");
    if (!strcmp(before, now) || !*now)
      return stop_unmended(search, filter, data);
    bad = run(search, BUILD_BAD, search->candidates, MIX_SEARCHING);
  }
  return TRUE;
}

// Gives the keys of the guilty kernels.
static GPtrArray *find_guilty(KernelSearch *search) {
  Isolator *isolator = search->isolator;
  g_autoptr(GPtrArray) sets = guilty_sets_find(search->candidates, try_kernels, search);
  if (!sets && isolator_try_harder(isolator))
    sets = guilty_sets_find(search->candidates, try_kernels, search);
  if (!sets) {
    isolator_stop(isolator, "Swapping all its kernels mends the test, but no set of them was shown "
                            "to break the good build too.");
    return NULL;
  }
  GPtrArray *keys = list_new();
  FOR_EACH (GPtrArray, set, sets) {
    list_extend(keys, set);
    for (guint i = 0; i < set->len; i++) {
      g_autofree char *key = set->pdata[i];
      set->pdata[i] = plain_name(g_hash_table_lookup(search->log->by_key, key));
      list_add_once(isolator->isolation->kernels, set->pdata[i]);
    }
  }
  isolator_note_sets(isolator, sets, "kernel");
  return keys;
}

static void say_why_unrecorded(const KernelSearch *search) {
  Isolator *isolator = search->isolator;
  const char *refusal = launch_log_event(search->log, LAUNCH_NOT_RECORDED);
  if (refusal) {
    isolator_stop(isolator, "Its launch cannot be recorded:%s.", strchr(refusal, ' '));
  } else if (launch_log_event(search->log, LAUNCH_VARIES)) {
    isolator->isolation->undefined_behaviour = TRUE;
    isolator_stop(isolator,
                  "The builds differ only where the good one gives different results for the "
                  "same input. The kernel is probably at fault itself, by a race.");
  } else if (launch_log_event(search->log, LAUNCH_ROUNDS)) {
    isolator_stop(isolator, "Its results differ only by rounding, which is no miscompile. The test "
                            "is probably too strict.");
  } else {
    isolator_stop(isolator,
                  "No launch differs when it runs by itself. It may race with other work, "
                  "or write through a surface, which cannot be recorded.");
  }
}

static RecordedKernel *record(KernelSearch *search, const GPtrArray *keys) {
  LaunchLog *log = search->log;
  g_autofree char *path = g_build_filename(log->dir, LAUNCH_RECORDING, NULL);
  files_remove(path);
  search->compares = TRUE;
  run(search, BUILD_BAD, keys, MIX_SEARCHING);
  Recording *recording = recording_read(path);
  const WatchedKernel *kernel = NULL;
  const char *event = launch_log_event(log, LAUNCH_RECORDED);
  FOR_EACH (char, key, keys) {
    const WatchedKernel *each = g_hash_table_lookup(log->by_key, key);
    if (recording && !strcmp(each->name[BUILD_GOOD], recording->kernel) &&
        (!kernel || (event && launch_log_kernel(log, event) == each)))
      kernel = each;
  }
  recording_free(recording);
  if (!kernel) {
    say_why_unrecorded(search);
    return NULL;
  }
  if (launch_log_event(log, LAUNCH_VARIES))
    isolator_note(search->isolator, "Some of its results vary from run to run with the good build "
                                    "too. Those are left out of the answer.");
  const char *image = kernel->image[BUILD_BAD];
  return STRUCT_NEW(RecordedKernel, g_steal_pointer(&path), g_strdup(kernel->name[BUILD_BAD]),
                    plain_name(kernel), launch_log_file(log, image, LAUNCH_SOURCE),
                    launch_log_ptx(log, image));
}

RecordedKernel *guilty_kernels_find(Isolator *isolator, KernelFilter filter, gpointer data) {
  g_autofree char *dir = g_build_filename(isolator->dir, "launches", NULL);
  g_autoptr(LaunchLog) log = launch_log_new(dir, isolator->sm);
  KernelSearch search = {.isolator = isolator, .log = log, .candidates = list_new()};
  g_autoptr(GPtrArray) keys = find_candidates(&search, filter, data) ? find_guilty(&search) : NULL;
  const gboolean is_slowdown = question_baseline(isolator->context.question) != NULL;
  if (keys && is_slowdown)
    isolator_stop(isolator, "A replay checks results and not time, so no launch is recorded.");
  RecordedKernel *recorded = keys && !is_slowdown ? record(&search, keys) : NULL;
  g_ptr_array_unref(search.candidates);
  return recorded;
}
