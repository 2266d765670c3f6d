#include "build/build.h"

#include "base/stop.h"
#include "build/diagnose.h"
#include "build/libraries.h"
#include "build/must_not_compile.h"
#include "build/project_build.h"
#include "model/quotes.h"

// wgmma is for sm_90a alone, and tcgen05 for the sm_100a family.
#define OF_ANOTHER_ARCHITECTURE                                                                    \
  "'wgmma.* on (\\.target|architecture) 'sm_(?!90)|'tcgen05.* on (\\.target|architecture) "        \
  "'sm_(?!1[01]\\d)|"                                                                              \
  "'setmaxnreg.* on \\.target 'sm_[5-8]\\d'"

static void check_limits(Trial *trial, const Probe *probe) {
  for (Limit limit = 0; limit < LIMIT_KERNEL_MS && trial->outcome == OUTCOME_PASS; limit++) {
    const json_t *value = json_object_get(trial->metrics, limit_names[limit]);
    if (probe->limits[limit] < 0)
      continue;
    if (value)
      trial_check_limit(trial, limit_names[limit], json_number_value(value), probe->limits[limit]);
    else
      trial_set_aside(trial, OUTCOME_SKIP, "%s cannot be measured: ptxas compiled no kernel",
                      limit_names[limit]);
  }
}

// Whether the library that `symbol` is named after was on the command line.
static gboolean links_library_of(const char *symbol, const char *command) {
  g_autofree char *prefix = text_capture("^(nvJitLink|[a-z]+)", symbol, 1);
  const char *library = prefix;
  if (!strcmp(prefix, "cu"))
    library = "cuda";
  else if (!strcmp(prefix, "nvml"))
    library = "nvidia-ml";
  g_autofree char *pattern = g_strdup_printf("(-l ?|lib|,)%s(Lt)?(_static)?\\b", library);
  return g_regex_match_simple(pattern, command, 0, 0);
}

static void check_symbols(Trial *trial, const char *log) {
  g_autofree char *symbol = text_capture(
      "undefined reference to "
      ".((?:cu(?:blas|dnn|fft|rand|solver|sparse)?|nvrtc|nvJitLink|nvml|nccl)[A-Z]\\w+)'",
      log, 1);
  if (symbol && !trial->symptom && links_library_of(symbol, trial->command))
    trial_skip_missing(trial, "no linked library has %s", symbol);
  else if (symbol && !trial->symptom)
    trial_set_aside(trial, OUTCOME_SKIP, "no linked library has %s; name its library with -l",
                    symbol);
  else if (text_matches("undefined reference to .main'", log))
    trial_set_aside(trial, OUTCOME_SKIP,
                    "main is not compiled in; define what it needs in "
                    "probe.flags, or add 'probe.stage: compile'");
}

// If we chose the target, the version is not to blame for lacking it, nor for an instruction that
// the target lacks.
static gboolean check_default_target(Trial *trial, const BuildSpec *spec, const char *log) {
  if (build_spec_fixes_arch(spec->variant))
    return FALSE;
  g_autofree char *newer_target = text_capture("requires \\.target (sm_\\w+)", log, 1);
  const gboolean refused = text_matches(
      "Unsupported gpu architecture|invalid value for --gpu-architecture|option 'gpu-name'", log);
  if (refused && !spec->arch_asked)
    trial_set_aside(trial, OUTCOME_SKIP,
                    "this version cannot compile for %s, the default target here; choose another "
                    "with --arch",
                    spec->arch);
  else if (newer_target && !trial->symptom)
    trial_set_aside(trial, OUTCOME_SKIP,
                    "the code needs %s, not %s; add --arch, or 'probe.requires'", newer_target,
                    spec->arch);
  else if (text_matches(OF_ANOTHER_ARCHITECTURE, log) && !trial->symptom)
    trial_set_aside(trial, OUTCOME_SKIP,
                    "the code has instructions that %s lacks; add --arch, or 'probe.requires'",
                    spec->arch);
  else
    return FALSE;
  return TRUE;
}

// Makes a failure a skip if it only shows that a target, file or symbol is missing.
static void check_absence(Trial *trial, const BuildSpec *spec, const char *log) {
  if (trial->kind != KIND_COMPILE_ERROR && trial->kind != KIND_MISSING)
    return;
  g_autoptr(GPtrArray) includes = diagnose_includes(spec);
  const Installed installed = {.includes = includes,
                               .libraries = spec->toolkit->libraries,
                               .other_axes = spec->others->len > 0};
  if (!check_default_target(trial, spec, log) && !missing_file_check_machine(trial, log) &&
      !missing_file_check_build(trial, log, &installed))
    check_symbols(trial, log);
}

static void judge(Compiled *compiled, const BuildSpec *spec) {
  Trial *trial = compiled->trial;
  g_autoptr(GRegex) symptom = symptom_compile(spec->probe->symptom, NULL);
  g_autofree char *log = quotes_remove(compiled->output, FALSE);
  // A warning can be the symptom, unless the probe is to be run.
  g_autofree char *warning =
      symptom && trial->outcome == OUTCOME_PASS && !probe_runs(spec->probe, spec->variant)
          ? text_matching_line(symptom, log)
          : NULL;
  if (warning)
    trial_fail(trial, KIND_COMPILE_ERROR, warning);
  check_limits(trial, spec->probe);
  trial_match_symptom(trial, symptom, log);
  if (!warning)
    check_absence(trial, spec, log);
}

// An empty source has nothing to go wrong in the system's headers or the host compiler, unless
// they do not suit this nvcc.
static gboolean host_is_unsuitable(const char *log) {
  return text_matches(
      "^\\S*(/include/(c\\+\\+|bits|[\\w-]+-linux-gnu)|/lib/gcc)/\\S+ (catastrophic |fatal )?error|"
      "^/usr/include/(std\\w+|math|string)\\.h\\S+ error|"
      "^\\S*(gcc|\\+\\+|cc1plus)[-\\d]*: (fatal )?error|"
      "error while loading shared libraries",
      log);
}

// Unless the control compiled, sets the probe's trial aside. `rejected` says that it failed too.
static void apply_control(Trial *trial, gboolean rejected, Compiled *control,
                          const BuildSpec *spec) {
  Trial *empty = control->trial;
  if (empty->outcome == OUTCOME_PASS)
    return;
  check_absence(empty, spec, control->output);
  g_autofree char *reason = g_strconcat("even an empty source fails: ", empty->reason, NULL);
  const gboolean refused = empty->kind == KIND_COMPILE_ERROR || empty->kind == KIND_CRASH;
  if (empty->outcome == OUTCOME_ERROR)
    trial_set_aside(trial, OUTCOME_ERROR, "%s", reason);
  else if (refused && host_is_unsuitable(control->output))
    trial_set_aside(trial, OUTCOME_SKIP, "%s; this nvcc needs another host compiler or system",
                    reason);
  else if (rejected && (refused || empty->kind == KIND_MISSING))
    trial_skip_missing(trial, "%s", reason);
  else
    trial_set_aside(trial, OUTCOME_SKIP, "%s", reason);
  trial->lacks = g_strdup(empty->lacks); // it links the probe's libraries
}

// The linker takes a library that the toolkit lacks from the system, if that has one.
static void find_libraries(Compiled *compiled, const BuildSpec *spec) {
  const Component *lacking = NULL;
  compiled->libraries = libraries_needed(compiled->artifact, spec, &lacking);
  if (lacking)
    missing_file_blame_install(compiled->trial, "a library that it links", lacking);
}

static Built *build_source(Builder *builder, const BuildSpec *spec, Reuse reuse, gboolean retry) {
  Built *built = g_new0(Built, 1);
  Compiled *compiled = built->probe = compile(builder, spec, FALSE, reuse, retry);
  Trial *trial = compiled->trial;
  const gboolean rejected = trial->outcome == OUTCOME_FAIL;
  judge(compiled, spec);
  if (trial->outcome == OUTCOME_PASS && spec->probe->kind->linked &&
      probe_runs(spec->probe, spec->variant))
    find_libraries(compiled, spec);
  const gboolean to_run = trial->outcome == OUTCOME_PASS && probe_runs(spec->probe, spec->variant);
  if (to_run || (rejected && !trial->lacks)) {
    // A failure seen just now needs a control that was compiled just now.
    g_autoptr(Compiled) control = compile(
        builder, spec, TRUE, rejected && !compiled->cached ? REUSE_RECENT : REUSE_ANY, retry);
    apply_control(trial, rejected, control, spec);
    built->control = g_steal_pointer(&control->artifact);
  }
  must_not_compile_judge(compiled, spec->probe);
  return built;
}

// A project's control is a program that launches one kernel. It shows that this nvcc works here,
// and later that the driver suits it.
static Built *build_project(Builder *builder, const BuildSpec *spec, Reuse reuse, gboolean retry) {
  Built *built = STRUCT_NEW(Built, .probe = project_build(builder, spec, reuse, retry));
  Trial *trial = built->probe->trial;
  const gboolean rejected = trial->outcome == OUTCOME_FAIL;
  const gboolean to_run =
      trial->outcome == OUTCOME_PASS && spec->has_gpu && probe_runs(spec->probe, spec->variant);
  if (!(rejected || to_run) || !spec->toolkit || !spec->toolkit->ptxas || !spec->host)
    return built;
  g_autoptr(Probe) probe =
      builder_control_probe(builder, *spec->arch || !spec->has_gpu ? NULL : "-arch=all-major");
  if (!probe)
    return built;
  g_autoptr(GPtrArray) none = g_ptr_array_new();
  const BuildSpec plain = {.probe = probe,
                           .variant = probe->variants->pdata[0],
                           .toolkit = spec->toolkit,
                           .others = none,
                           .host = spec->host,
                           .arch = *spec->arch ? spec->arch : "sm_80",
                           .arch_asked = spec->arch_asked};
  g_autoptr(Compiled) control =
      compile(builder, &plain, TRUE, rejected ? REUSE_RECENT : REUSE_ANY, retry);
  if (rejected)
    apply_control(trial, TRUE, control, &plain);
  built->control = g_steal_pointer(&control->artifact);
  return built;
}

static Built *build_with_libraries(Builder *builder, const BuildSpec *spec, Reuse reuse,
                                   gboolean retry) {
  Supplier *supplier = builder_supplier(builder);
  g_autoptr(GPtrArray) tried = list_new();
  for (;;) {
    BuildSpec complete = *spec;
    g_autoptr(GPtrArray) supplied =
        spec->probe->kind->compiled ? supplier_needed(supplier, spec) : NULL;
    complete.supplied = supplied;
    Built *built = (spec->probe->kind->has_tree ? build_project : build_source)(builder, &complete,
                                                                                reuse, retry);
    if (stop_requested() || !supplier_provide(supplier, spec, built->probe->trial, tried))
      return built;
    built_free(built);
  }
}

Built *build_probe(Builder *builder, const BuildSpec *spec, Reuse reuse, gboolean retry) {
  Built *built = build_with_libraries(builder, spec, reuse, retry);
  Trial *trial = built->probe->trial;
  // The same compile may be skipped today and count tomorrow, when its control works, so the two
  // trials need different ids.
  if (!outcome_is_evidence(trial->outcome)) {
    g_autofree char *uid =
        g_strconcat(trial->uid, "-", outcome_names[trial->outcome], kind_names[trial->kind], NULL);
    trial_set_text(&trial->uid, uid);
  }
  return built;
}

void built_free(Built *built) {
  if (!built)
    return;
  compiled_free(built->probe);
  FREE_ALL(built->control, built);
}
