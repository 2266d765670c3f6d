// A result is cached under its command line and toolkit, and holds while every file that the
// compile read or sought is as it was. Errors, timeouts and running out of memory are never cached.
//
// nvcc may be run as its steps (nvcc_steps.h), under three rules that keep a step out of verdicts:
// - Only a compile that asks for it is split, and never one that must be made afresh.
// - Only a pass is taken from the steps. After anything else, the plain command gives the outcome.
// - That pass is cached under a key of its own, which a compile that is not split never looks up.
#include "build/compile.h"

#include "base/assets.h"
#include "base/child.h"
#include "base/digest_file.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "build/cache.h"
#include "build/cubin.h"
#include "build/diagnose.h"
#include "build/libraries.h"
#include "build/mixed_toolkit.h"
#include "build/nvcc_steps.h"
#include "probe/flags.h"
#include "probe/load.h"

#include <stdatomic.h>

#define CACHE_FORMAT "10" // raise it when the same compile would be judged differently

enum { DEFAULT_SECONDS = 600, DEFAULT_MEMORY_MIB = 4096 };

struct Builder {
  const char *cache, *scratch;
  char *header_dir;
  Supplier *supplier;
  ToolkitViews *views;
  guint64 memory;
  atomic_uint compiles, hits;
  GHashTable *made; // the keys that this builder has compiled
  GMutex lock;      // for `made`
};

static char *place_header(const char *cache, GError **error) {
  const char *text = asset_text("daemon/build/data/cubisect.h");
  g_autofree char *digest = digest_bytes(text, strlen(text));
  g_autofree char *dir = g_strdup_printf("%s/include/%.16s", cache, digest);
  g_autofree char *path = g_build_filename(dir, "cubisect.h", NULL);
  g_autofree char *present = digest_file(path);
  if (g_strcmp0(present, digest) != 0 && !files_write(path, text, strlen(text), FILES_PLAIN, error))
    return NULL;
  return g_steal_pointer(&dir);
}

Builder *builder_new(const Home *home, const char *cache, const char *scratch, GError **error) {
  char *header_dir = place_header(cache, error);
  if (!header_dir)
    return NULL;
  Builder *builder = g_new0(Builder, 1);
  builder->cache = cache;
  builder->scratch = scratch;
  builder->header_dir = header_dir;
  builder->supplier = supplier_new(home);
  builder->views = toolkit_views_new(builder->supplier);
  builder->memory = config_get_number(home->config, "compile-memory-mib", DEFAULT_MEMORY_MIB) << 20;
  builder->made = TABLE_OF(NULL);
  g_mutex_init(&builder->lock);
  return builder;
}

void builder_free(Builder *builder) {
  if (!builder)
    return;
  g_hash_table_unref(builder->made);
  toolkit_views_free(builder->views);
  supplier_free(builder->supplier);
  g_mutex_clear(&builder->lock);
  FREE_ALL(builder->header_dir, builder);
}

const char *builder_cache(const Builder *builder) { return builder->cache; }
const char *builder_scratch(const Builder *builder) { return builder->scratch; }
Supplier *builder_supplier(const Builder *builder) { return builder->supplier; }
ToolkitViews *builder_views(const Builder *builder) { return builder->views; }

Probe *builder_control_probe(const Builder *builder, const char *flags) {
  g_autofree char *path = g_build_filename(builder->header_dir, "control.cu", NULL);
  const gboolean written =
      mixed_toolkit_write(path, asset_text("daemon/build/data/control-program.cu"), NULL);
  return written ? probe_load(path, &(Overrides){.flags = flags}, NULL) : NULL;
}

void builder_count(Builder *builder, gboolean is_hit) {
  atomic_fetch_add(is_hit ? &builder->hits : &builder->compiles, 1);
}

guint builder_compiles(const Builder *builder) { return builder->compiles; }
guint builder_hits(const Builder *builder) { return builder->hits; }

void compiled_free(Compiled *compiled) {
  if (!compiled)
    return;
  trial_free(compiled->trial);
  UNREF_LISTS(compiled->libraries);
  FREE_ALL(compiled->output, compiled->artifact, compiled->inputs, compiled->key, compiled);
}

static gboolean was_made_here(Builder *builder, const char *key) {
  HOLD(&builder->lock);
  return g_hash_table_contains(builder->made, key);
}

static void note_made_here(Builder *builder, const char *key) {
  HOLD(&builder->lock);
  g_hash_table_add(builder->made, g_strdup(key));
}

static gboolean keeps_artifact(const BuildSpec *spec) {
  return spec->keep || probe_runs(spec->probe, spec->variant);
}

static char *key_of(const Builder *builder, const BuildSpec *spec, const Command *command,
                    gboolean control) {
  g_autoptr(GPtrArray) parts = list_new();
  list_addf(parts, CACHE_FORMAT " %" G_GUINT64_FORMAT "%s", builder->memory,
            keeps_artifact(spec) ? " kept" : "");
  list_add(parts, spec->toolkit->build);
  list_add(parts, spec->host ? spec->host->name : "");
  const Probe *probe = spec->probe;
  const char *content = probe->content_of_code ? probe->content_of_code : probe->content;
  list_add(parts, control ? "" : content);
  list_add(parts, command->staged_text ? command->staged_text : "");
  FOR_EACH (char, word, command->argv)
    list_add(parts, !strcmp(word, child_worker()) ? "" : word);
  return digest_list(parts);
}

static Compiled *from_cache(const Builder *builder, const char *key, const char *dir) {
  g_autoptr(json_t) entry = cache_find(builder->cache, key, dir);
  const int step = text_index(json_get_text(entry, "failed_step"), compile_stage_names);
  g_autoptr(Compiled) compiled =
      STRUCT_NEW(Compiled, .trial = trial_from_json(json_object_get(entry, "trial")),
                 .output = g_strdup(json_get_text(entry, "output")),
                 .inputs = g_strdup(json_get_text(entry, "inputs")), .key = g_strdup(key),
                 .failed_step = (CompileStage)MAX(step, 0), .cached = TRUE);
  if (!compiled->trial)
    return NULL;
  if (compiled->trial->outcome != OUTCOME_PASS)
    return g_steal_pointer(&compiled);
  compiled->artifact = cache_object(builder->cache, json_get_text(entry, "artifact"));
  return compiled->artifact ? g_steal_pointer(&compiled) : NULL;
}

// One attempt at a compile.
typedef struct {
  const BuildSpec *spec;
  const Command *command;
  const char *key;
  gboolean is_control, in_steps, retry;
} Attempt;

// NULL unless every step passed.
static ChildResult *run_in_steps(const Builder *builder, const BuildSpec *spec,
                                 const ChildSpec *child, Trace **trace) {
  g_autofree char *context = g_strdup_printf("step " CACHE_FORMAT " %" G_GUINT64_FORMAT " %s",
                                             child->memory, spec->host->path);
  g_autoptr(GPtrArray) env = list_copy(child->env);
  g_autoptr(GString) log = g_string_new(NULL);
  StepSequence sequence = {.cache = builder->cache,
                           .dir = child->dir,
                           .work = child->work,
                           .env = env,
                           .context = context,
                           .seconds = child->seconds,
                           .memory = child->memory,
                           .log = log,
                           .trace = *trace = trace_new()};
  if (!nvcc_steps_run(child->argv, spec->toolkit->prefix, &sequence))
    return NULL;
  const ChildResult passed = {
      .end = CHILD_EXITED, .cpu_seconds = sequence.cpu_seconds, .output = g_strdup(log->str)};
  return g_memdup2(&passed, sizeof passed);
}

// NULL without an error means that the steps did not pass. The caller frees `*trace` in any case.
static ChildResult *run_compiler(const Builder *builder, const Attempt *attempt, const char *work,
                                 Trial *trial, Trace **trace, GError **error) {
  const BuildSpec *spec = attempt->spec;
  const Command *command = attempt->command;
  g_autoptr(GPtrArray) argv = list_new();
  FOR_EACH (char, word, command->argv)
    g_ptr_array_add(argv, text_replace(word, BUILD_WORK, work));
  g_autofree char *quoted = list_quote(argv);
  g_autofree char *dir = g_shell_quote(spec->probe->dir);
  g_autofree char *typed = g_strdup_printf("cd %s && %s", dir, quoted);
  trial_set_text(&trial->command, typed);

  g_autoptr(GPtrArray) env = child_clean_env(work);
  g_autofree char *tools = g_path_get_dirname(spec->host ? spec->host->path : "/usr/bin/g++");
  list_addf(env, "PATH=%s:/usr/bin:/bin", tools);
  if (build_spec_uses_nvrtc(spec->probe)) // page faults are a fifth of a small compile
    list_add(env, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8388608:glibc.malloc."
                  "mmap_threshold=33554432");
  g_autofree char *staged = g_build_filename(work, command->staged_name, NULL);
  if (!tracing_prepare(env, work, FALSE, error) ||
      (command->staged_name && !files_write(staged, command->staged_text,
                                            strlen(command->staged_text), FILES_PLAIN, error)))
    return NULL;
  if (spec->host)
    child_append_path(env, "LD_LIBRARY_PATH", spec->host->libraries);
  const ChildSpec child = {.argv = argv,
                           .env = env,
                           .dir = spec->probe->dir,
                           .work = work,
                           .seconds =
                               spec->probe->timeout > 0 ? spec->probe->timeout : DEFAULT_SECONDS,
                           .memory = builder->memory};
  if (attempt->in_steps)
    return run_in_steps(builder, spec, &child, trace);
  ChildResult *result = child_run(&child);
  *trace = trace_read(work, child.dir);
  return result;
}

// Gives the artifact's digest. Some flags produce no output, which matters only if it is to be run.
static char *keep_artifact(const Builder *builder, const BuildSpec *spec, const char *work,
                           Compiled *compiled) {
  g_autofree char *path = g_build_filename(work, BUILD_OUTPUT, NULL);
  char *data = NULL;
  gsize length = 0;
  g_autoptr(GError) error = NULL;
  const gboolean needed = keeps_artifact(spec);
  if (needed)
    g_file_get_contents(path, &data, &length, NULL);
  g_autoptr(GBytes) bytes = g_bytes_new_take(data, length);
  char *digest = cache_put(builder->cache, bytes, &error);
  compiled->artifact = digest ? cache_object(builder->cache, digest) : NULL;
  if (!compiled->artifact)
    trial_set_aside(compiled->trial, OUTCOME_ERROR, "%s",
                    error ? error->message : "the cache lost a file");
  else if (needed && !length)
    trial_set_aside(compiled->trial, OUTCOME_SKIP, "these flags produce nothing that can be run");
  return digest;
}

// The files and directories whose content is already part of the cell's row or versions.
static GPtrArray *accounted_for(const Builder *builder, const BuildSpec *spec) {
  GPtrArray *places = list_new();
  list_add(places, builder->cache);
  if (!text_matches("^/usr(/local)?$", spec->toolkit->prefix))
    list_add(places, spec->toolkit->prefix);
  list_add(places, spec->toolkit->compiler);
  list_extend(places, spec->toolkit->includes);
  FOR_EACH (Install, other, spec->others)
    list_add(places, other->prefix);
  if (spec->host && !g_str_has_prefix(spec->host->path, "/usr/bin/"))
    g_ptr_array_add(places, g_canonicalize_filename("../..", spec->host->path));
  FOR_EACH (char, file, spec->probe->files)
    g_ptr_array_add(places, g_canonicalize_filename(file, spec->probe->dir));
  return places;
}

// A statically linked host compiler leaves no trace, and then nothing is known of what it read.
static gboolean saw_everything(const BuildSpec *spec, const Trace *trace, const char *output) {
  if (!trace->complete || !spec->host || g_str_has_prefix(output, "nvcc fatal"))
    return trace->complete;
  FOR_EACH (char, file, trace->files)
    if (g_str_has_suffix(file, "cuda_runtime.h") ||
        (spec->probe->host_language && g_str_has_suffix(file, "/stdc-predef.h")))
      return TRUE;
  return FALSE;
}

static gboolean repeatable(const Trial *trial) {
  return trial->outcome != OUTCOME_ERROR && trial->kind != KIND_TIMEOUT &&
         trial->kind != KIND_OUT_OF_MEMORY;
}

static void conclude(const Builder *builder, const Attempt *attempt, const Trace *trace,
                     const char *work, Compiled *compiled) {
  const BuildSpec *spec = attempt->spec;
  Trial *trial = compiled->trial;
  const char *dir = spec->probe->dir;
  g_autoptr(GPtrArray) accounted = accounted_for(builder, spec);
  g_autofree char *inputs = trace_other_inputs(trace, dir, accounted);
  trial_set_text(&compiled->inputs, inputs);
  if (trace->failed_command)
    compiled->failed_step = nvcc_steps_stage(trace->failed_command);
  json_decref(trial->loaded);
  trial->loaded = json_list(trace->loaded);
  const char *foreign = trace_foreign_header(trace, spec->toolkit->includes);
  if (foreign && outcome_is_evidence(trial->outcome))
    diagnose_foreign_header(trial, spec, foreign);
  if (!attempt->is_control && saw_everything(spec, trace, compiled->output))
    diagnose_unused_versions(trial, spec, trace);
  const char *changed = trace_changed_file(trace, dir, trial->at);
  if (changed || !probe_unchanged(spec->probe))
    trial_set_aside(trial, OUTCOME_ERROR, "%s was changed during the sweep; sweep again",
                    changed ? changed : spec->probe->name);
  g_autofree char *artifact =
      trial->outcome == OUTCOME_PASS ? keep_artifact(builder, spec, work, compiled) : NULL;
  if (!repeatable(trial) || !saw_everything(spec, trace, compiled->output))
    return;
  g_autoptr(json_t) entry = json_pack(
      "{so ss ss ss ss?}", "trial", trial_to_json(trial), "output", compiled->output, "inputs",
      inputs, "failed_step", compile_stage_names[compiled->failed_step], "artifact", artifact);
  cache_store(builder->cache, compiled->key, entry, dir, trace->files);
}

// A count that ptxas printed is preferred to the one in the cubin.
static void count_registers(Trial *trial, const char *work) {
  g_autofree char *path = g_build_filename(work, BUILD_OUTPUT, NULL);
  const guint registers = trial->outcome == OUTCOME_PASS ? cubin_registers(path) : 0;
  if (registers && !json_object_get(trial->metrics, "registers"))
    json_object_set_new(trial->metrics, "registers", json_integer(registers));
}

// A main that only the preprocessor can see makes a program of what looked like a file to compile.
static void check_for_main(Trial *trial, const BuildSpec *spec, const char *work) {
  const Probe *probe = spec->probe;
  if (trial->outcome != OUTCOME_PASS || probe->kind->job != JOB_MODULE || probe->compile_only ||
      flags_stop_early(spec->variant->flags))
    return;
  g_autofree char *path = g_build_filename(work, BUILD_OUTPUT, NULL);
  if (libraries_defines(path, "main"))
    trial_set_aside(trial, OUTCOME_SKIP,
                    "a header or a macro gives it a main, which was not run; add 'probe.stage: "
                    "run', or 'probe.stage: compile'");
}

// NULL for an attempt in steps that did not pass.
static Compiled *compile_afresh(Builder *builder, const Attempt *attempt) {
  const BuildSpec *spec = attempt->spec;
  Compiled *compiled =
      STRUCT_NEW(Compiled, .trial = trial_new(STAGE_COMPILE), .output = g_strdup(""),
                 .inputs = g_strdup(""), .key = g_strdup(attempt->key));
  g_autoptr(GError) error = NULL;
  g_autoptr(Trace) trace = NULL;
  g_autofree char *work = scratch_subdir(builder->scratch, &error);
  g_autoptr(ChildResult) result =
      work ? run_compiler(builder, attempt, work, compiled->trial, &trace, &error) : NULL;
  if (result) {
    builder->compiles++;
    g_autofree char *work_prefix = g_strconcat(work, "/", NULL);
    g_autofree char *log = text_replace(result->output, work_prefix, "");
    trial_set_text(&result->output, log);
    trial_set_text(&compiled->output, log); // whole: the symptom may be anywhere in it
    diagnose_compile(compiled->trial, result, build_spec_uses_nvrtc(spec->probe), attempt->retry);
    json_object_set_new(compiled->trial->metrics, "compile-seconds",
                        json_real(result->cpu_seconds));
    diagnose_resources(compiled->trial->metrics, log);
    count_registers(compiled->trial, work);
    check_for_main(compiled->trial, spec, work);
    conclude(builder, attempt, trace, work, compiled);
  } else if (attempt->in_steps) {
    g_clear_pointer(&compiled, compiled_free);
  } else {
    trial_set_aside(compiled->trial, OUTCOME_ERROR, "%s", error->message);
  }
  if (work)
    files_remove(work);
  return compiled;
}

// $CUBISECT_NVCC_STEPS overrules the spec, so that the two ways can be compared.
static gboolean wants_steps(const BuildSpec *spec) {
  const char *choice = g_getenv("CUBISECT_NVCC_STEPS");
  if (!build_spec_uses_nvcc(spec->probe) || !g_strcmp0(choice, "never"))
    return FALSE;
  return spec->in_steps || !g_strcmp0(choice, "always");
}

// NULL unless the steps pass, or have passed before.
static Compiled *compile_in_steps(Builder *builder, const Attempt *plain) {
  g_autofree char *key = g_strconcat(plain->key, "-steps", NULL);
  Attempt attempt = *plain;
  attempt.key = key;
  attempt.in_steps = TRUE;
  Compiled *compiled = from_cache(builder, key, plain->spec->probe->dir);
  return compiled ? compiled : compile_afresh(builder, &attempt);
}

static Compiled *compile_command(Builder *builder, const BuildSpec *spec, const Command *command,
                                 gboolean control, Reuse reuse, gboolean retry) {
  g_autofree char *key = key_of(builder, spec, command, control);
  const Attempt plain = {
      .spec = spec, .command = command, .key = key, .is_control = control, .retry = retry};
  if (reuse != REUSE_NONE) // many probes share a control, and only one thread should compile it
    cache_claim(key);
  Compiled *compiled = NULL;
  if (reuse == REUSE_ANY || (reuse == REUSE_RECENT && was_made_here(builder, key)))
    compiled = from_cache(builder, key, spec->probe->dir);
  if (!compiled && reuse == REUSE_ANY && !control && wants_steps(spec))
    compiled = compile_in_steps(builder, &plain);
  if (!compiled)
    compiled = compile_afresh(builder, &plain);
  if (compiled->cached && !control)
    builder->hits++;
  if (reuse != REUSE_NONE) {
    if (!compiled->cached)
      note_made_here(builder, key);
    cache_release(key);
  }
  trial_set_log(compiled->trial, compiled->output);
  return compiled;
}

// The newest PTX version that this ptxas knows, if the source declares a newer one; else NULL.
static char *lower_ptx_version(const BuildSpec *spec, const Compiled *compiled) {
  if (spec->probe->language != LANGUAGE_PTX || compiled->trial->outcome != OUTCOME_FAIL)
    return NULL;
  return text_capture("Unsupported \\.version .*current version is '([\\d.]+)'", compiled->output,
                      1);
}

// Most PTX uses nothing of the version that its compiler stamped on it. Where it does, the errors
// of an older ptxas are no fault of that ptxas.
static void note_lower_ptx_version(Compiled *compiled, const char *version) {
  Trial *trial = compiled->trial;
  g_autofree char *command =
      g_strdup_printf("%s  # with .version lowered to %s", trial->command, version);
  trial_set_text(&trial->command, command);
  g_autofree char *complaint = text_line_with("^ptxas.*\\b(error|fatal) +:", compiled->output);
  if (trial->outcome == OUTCOME_FAIL && complaint && !text_matches("(?i)internal", complaint))
    trial_skip_missing(trial, "this ptxas knows PTX only up to %s, and as that: %s", version,
                       complaint);
}

Compiled *compile(Builder *builder, const BuildSpec *spec, gboolean control, Reuse reuse,
                  gboolean retry) {
  g_autoptr(Command) command = build_spec_command(spec, control, builder->header_dir);
  g_autoptr(Compiled) as_written = compile_command(builder, spec, command, control, reuse, retry);
  g_autofree char *version = lower_ptx_version(spec, as_written);
  if (!version)
    return g_steal_pointer(&as_written);
  command_set_ptx_version(command, version);
  Compiled *lowered = compile_command(builder, spec, command, control, reuse, retry);
  note_lower_ptx_version(lowered, version);
  return lowered;
}
