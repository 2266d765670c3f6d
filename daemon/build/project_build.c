// A build that passed is not run again while the project, and all else that it read, is as it was.
// One that failed is always run again, and goes on from what it had built.
//
// A tree is emptied whenever what is in it cannot be trusted: a build was cut short, it used
// another toolkit or a placeholder, or it fails there without an error of a compiler. To confirm a
// boundary, a build that passed in an earlier command is made again from nothing, so that both
// sides have really been built on the machine as it is now.
#include "build/project_build.h"

#include "base/assets.h"
#include "base/scratch.h"
#include "build/cache.h"
#include "build/libraries.h"
#include "build/one_file.h"
#include "build/project_job.h"
#include "build/shared_objects.h"
#include "build/tree_sync.h"
#include "catalog/project_git.h"
#include "model/command_output.h"
#include "model/job_env.h"
#include "model/job_run.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { BUILD_SECONDS = 6 * 3600 };

// Notes in the tree, each with the name of the last command that did this.
#define SYNCED_NOTE "synced"
#define EMPTIED_NOTE "emptied"

typedef struct {
  Builder *builder;
  const BuildSpec *spec;
  Job *job;
  const char *key;  // of its entry in the cache
  gboolean changed; // whether the tree has
  gboolean is_new;  // nothing has been built there
} ProjectBuild;

static gboolean was_done_now(const ProjectBuild *build, const char *note, const char *detail) {
  g_autofree char *text = files_read_note(build->job->tree, note);
  g_autofree char *ours = g_strconcat(builder_scratch(build->builder), detail, NULL);
  return !g_strcmp0(text, ours);
}

static gboolean note_done_now(const ProjectBuild *build, const char *note, const char *detail,
                              GError **error) {
  g_autofree char *ours = g_strconcat(builder_scratch(build->builder), detail, NULL);
  return files_write_note(build->job->tree, note, ours, error);
}

// As under `git bisect`, the files that git does not track stay while the commit changes.
static GPtrArray *entries_at(const ProjectTree *commit, const ProjectTree *project) {
  GPtrArray *entries = g_ptr_array_new();
  g_ptr_array_extend(entries, commit->entries, NULL, NULL);
  g_autoptr(GHashTable) tracked = project_git_tracked(project->root);
  FOR_EACH (TreeEntry, entry, project->entries)
    if (!g_hash_table_contains(tracked, entry->name) &&
        !g_hash_table_contains(commit->by_name, entry->name))
      g_ptr_array_add(entries, entry);
  return entries;
}

static gboolean make_python_env(const ProjectBuild *build, GError **error) {
  g_autofree char *dir = g_build_filename(build->job->tree, PROJECT_PYTHON_ENV, NULL);
  g_autofree char *last_made = files_first(dir, "packages");
  if (last_made || !project_job_installs_packages(build->spec->probe))
    return TRUE;
  files_remove(dir);
  g_autoptr(GPtrArray) argv = list_split("python3 -B -c", " ");
  list_add(argv, asset_text("daemon/build/data/python-env.py"));
  list_add(argv, dir);
  g_autoptr(GPtrArray) env =
      job_env_new(build->job, child_clean_env(build->job->tree), build->job->tree);
  g_autoptr(ChildResult) result =
      child_run(&(ChildSpec){.argv = argv, .env = env, .dir = build->job->tree});
  g_autofree char *said = text_last_line(result->output);
  return child_succeeded(result) ||
         error_set(error, "cannot make a Python environment for the build: %s", said);
}

static gboolean knows_dependencies(const TreeNotes *notes) {
  return list_has(notes->facts, FACT_RAN "cmake") || list_has(notes->facts, FACT_RAN "meson");
}

static gboolean sync_tree(ProjectBuild *build, GError **error) {
  const Job *job = build->job;
  const ProjectTree *project = build->spec->probe->project;
  const Install *commit = build->spec->commit;
  if (was_done_now(build, SYNCED_NOTE, project->digest))
    return TRUE;
  g_autoptr(ProjectTree) exported = commit ? project_tree_read(commit->prefix, error) : NULL;
  if (commit && !exported)
    return FALSE;
  g_autoptr(GPtrArray) entries =
      commit ? entries_at(exported, project) : g_ptr_array_ref(project->entries);
  g_autoptr(TreeNotes) notes = tree_notes_read(job->tree);
  const TreeSync sync = {job->tree, job->copy, project->root, entries, knows_dependencies(notes)};
  if (!tree_sync(&sync, &build->changed, error) || !make_python_env(build, error))
    return FALSE;
  project_git_share(project->root, job->copy, commit ? commit->version : NULL);
  g_autofree char *emptied = files_read_note(job->tree, EMPTIED_NOTE);
  build->is_new = !emptied;
  if (build->changed)
    cache_forget(builder_cache(build->builder), build->key);
  utimensat(AT_FDCWD, job->tree, NULL, 0); // its time tells when it was last used
  return (emptied || note_done_now(build, EMPTIED_NOTE, "", error)) &&
         note_done_now(build, SYNCED_NOTE, project->digest, error);
}

static gboolean start_afresh(ProjectBuild *build, GError **error) {
  files_remove(build->job->tree);
  return sync_tree(build, error);
}

static gboolean note_binaries(const Job *job, GError **error) {
  g_autoptr(TreeNotes) notes = tree_notes_read(job->tree);
  g_autoptr(GPtrArray) names = files_walk_all(job->tree);
  g_ptr_array_set_size(notes->binaries, 0);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(job->tree, name, NULL);
    struct stat info;
    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) && (info.st_mode & S_IXUSR) &&
        !strstr(name, "/CMakeFiles/") && !tree_notes_is_stale(path) && project_tree_is_binary(path))
      list_add(notes->binaries, path);
  }
  return tree_notes_write(job->tree, notes, error);
}

// The file of which alone the trial speaks, or NULL. `isolate` builds every file itself.
static const char *only_file_of(const BuildSpec *spec) {
  return spec->wrapper_dir ? NULL : spec->probe->only_file;
}

static void judge_build(const ProjectBuild *build, const JobRun *run, Trial *trial) {
  const char *name = only_file_of(build->spec);
  const OneFileResult result = name ? one_file_result(build->job) : ONE_FILE_FAILS;
  if (result == ONE_FILE_COMPILES && outcome_is_evidence(trial->outcome)) {
    trial_set_aside(trial, OUTCOME_PASS, "only %s was compiled", name);
    return;
  }
  job_run_check_absence(run, trial, KIND_COMPILE_ERROR);
  if (name && trial->outcome == OUTCOME_PASS && result == ONE_FILE_FAILS)
    trial_set_aside(trial, OUTCOME_SKIP, "%s does not compile, and the build does without it",
                    name);
  else if (result == ONE_FILE_NOT_REACHED && trial->outcome == OUTCOME_PASS)
    trial_set_aside(trial, OUTCOME_SKIP, "the build does not compile %s", name);
  else if (result == ONE_FILE_NOT_REACHED && trial->outcome == OUTCOME_FAIL)
    trial_set_aside(trial, OUTCOME_SKIP, "the build did not get as far as %s: %s", name,
                    trial->reason);
}

// Sets `*is_compilers` if it failed with an error of a compiler or a linker.
static Trial *run_build(const ProjectBuild *build, gboolean retry, gboolean *is_compilers,
                        GError **error) {
  const Job *job = build->job;
  g_autoptr(Trial) trial = trial_new(STAGE_COMPILE);
  trial_set_text(&trial->command, build->spec->probe->build);
  g_autofree char *work = scratch_subdir(builder_scratch(build->builder), error);
  const char *only_file = only_file_of(build->spec);
  if (!work || (only_file && !one_file_prepare(job, only_file, error)))
    return NULL;
  GPtrArray *env = child_clean_env(work);
  child_append_path(env, "LD_LIBRARY_PATH", job->paths[SEARCH_LIBRARIES]);
  g_autoptr(JobRun) run = job_run_new(job, job->argv, env, work, FALSE, error);
  if (run) {
    builder_count(build->builder, FALSE);
    job_run_judge_end(run, trial, KIND_COMPILE_ERROR, retry);
    // Builds run side by side, and one may have been starved by the others.
    g_autofree char *starved =
        text_line_with("^Killed$|Killed signal terminated|due to signal 9\\b", run->result->output);
    if (trial->outcome == OUTCOME_FAIL && (starved || trial->kind == KIND_OUT_OF_MEMORY))
      trial_set_aside(trial, OUTCOME_ERROR,
                      "the build ran out of memory; have it run fewer jobs at once");
    g_autoptr(GRegex) symptom = symptom_compile(build->spec->probe->symptom, NULL);
    trial_match_symptom(trial, symptom, run->result->output);
    judge_build(build, run, trial);
    job_run_finish(run, trial);
    json_object_set_new(trial->metrics, "compile-seconds", json_real(run->result->cpu_seconds));
    g_autofree char *compile_error = command_output_compile_error(run->result->output);
    *is_compilers = compile_error != NULL;
  }
  files_remove(work);
  return run ? g_steal_pointer(&trial) : NULL;
}

// The files outside the project that this build and the earlier ones in the tree have read.
static void remember_pass(const ProjectBuild *build, const Trial *trial, const GPtrArray *earlier) {
  g_autoptr(GPtrArray) files = list_copy(earlier);
  g_autoptr(json_t) entry = json_pack("{so}", "trial", trial_to_json(trial));
  g_autoptr(GPtrArray) read = json_get_list(json_object_get(entry, "trial"), "read");
  FOR_EACH (char, path, read)
    if (!files_is_under(path, build->job->original) && !list_has(earlier, path))
      list_add(files, path);
  cache_store(builder_cache(build->builder), build->key, entry, "", files);
}

static gboolean has_all(const GPtrArray *paths) {
  FOR_EACH (char, path, paths)
    if (!files_is_file(path))
      return FALSE;
  return TRUE;
}

static Trial *build_in_tree(ProjectBuild *build, Reuse reuse, gboolean retry, GError **error) {
  const char *cache = builder_cache(build->builder);
  g_autoptr(TreeNotes) notes = tree_notes_read(build->job->tree);
  g_autoptr(json_t) entry = cache_find(cache, build->key, "");
  g_autoptr(GPtrArray) earlier = cache_files(cache, build->key);
  Trial *passed = trial_from_json(json_object_get(entry, "trial"));
  if (passed && reuse != REUSE_NONE && has_all(notes->binaries)) {
    builder_count(build->builder, TRUE);
    return passed;
  }
  const gboolean needs_repeating =
      passed && reuse == REUSE_NONE && !was_done_now(build, EMPTIED_NOTE, "");
  const gboolean may_miss_a_change = !passed && earlier->len && !knows_dependencies(notes);
  trial_free(passed);
  if ((needs_repeating || may_miss_a_change) && !start_afresh(build, error))
    return NULL;

  gboolean is_compilers = FALSE;
  g_autoptr(Trial) trial = run_build(build, retry, &is_compilers, error);
  if (trial && trial->outcome == OUTCOME_FAIL && trial->kind == KIND_COMPILE_ERROR &&
      !is_compilers && !build->is_new) {
    trial_free(trial);
    trial = start_afresh(build, error) ? run_build(build, retry, &is_compilers, error) : NULL;
  }
  if (trial && trial->outcome == OUTCOME_PASS && !note_binaries(build->job, error))
    return NULL;
  // A wrapper makes something else of the same files each time.
  if (trial && trial->outcome == OUTCOME_PASS && !build->spec->wrapper_dir)
    remember_pass(build, trial, earlier);
  else
    cache_forget(cache, build->key);
  return g_steal_pointer(&trial);
}

static Trial *prepare_and_build(ProjectBuild *build, Reuse reuse, gboolean retry, GError **error) {
  const Job *job = build->job;
  g_auto(Lock) lock = tree_notes_lock(job->tree, error);
  g_autoptr(TreeNotes) notes = tree_notes_read(job->tree);
  // Ninja knows which of its outputs it did not finish.
  const gboolean is_damaged = notes->unfinished && !list_has(notes->facts, FACT_RAN "ninja");
  const gboolean empties = notes->spoiled || is_damaged || build->spec->from_nothing;
  if (lock < 0 || !(empties ? start_afresh(build, error) : sync_tree(build, error)))
    return NULL;
  cache_note_tree();
  return build->spec->probe->build ? build_in_tree(build, reuse, retry, error)
                                   : trial_new(STAGE_COMPILE);
}

Compiled *project_build(Builder *builder, const BuildSpec *spec, Reuse reuse, gboolean retry) {
  const Probe *probe = spec->probe;
  g_autoptr(GError) error = NULL;
  g_autoptr(Job) job = job_new(JOB_PROJECT);
  Trial *trial = NULL;
  if (project_job_describe(job, spec, probe->build ? probe->build : "", builder_cache(builder),
                           builder_views(builder), &error)) {
    job->builds = TRUE;
    job->toolkit = spec->toolkit ? g_strdup(spec->toolkit->prefix) : NULL;
    job->has_test = probe_runs(probe, spec->variant);
    job->seconds = probe->timeout > 0 && !job->has_test ? probe->timeout : BUILD_SECONDS;
    shared_objects_enable(job, spec, builder_scratch(builder));
    ProjectBuild build = {
        .builder = builder, .spec = spec, .job = job, .key = strrchr(job->tree, '/') + 1};
    trial = prepare_and_build(&build, reuse, retry, &error);
  }
  if (!trial) {
    trial = trial_new(STAGE_COMPILE);
    trial_set_aside(trial, OUTCOME_ERROR, "%s", error->message);
  }
  return STRUCT_NEW(Compiled, .trial = trial, .output = g_strdup(trial->log),
                    .inputs = g_strdup(""));
}

GPtrArray *project_build_libraries(const char *tree, const char *view, const BuildSpec *spec) {
  g_autoptr(TreeNotes) notes = tree_notes_read(tree);
  g_autoptr(Install) whole = install_new("");
  if (view)
    list_addf(whole->libraries, "%s/lib64", view);
  BuildSpec in_view = *spec;
  in_view.toolkit = whole;
  GPtrArray *libraries = list_new();
  FOR_EACH (char, binary, notes->binaries) {
    g_autoptr(GPtrArray) needed = libraries_needed(binary, &in_view, NULL);
    FOR_EACH (char, path, needed)
      list_add_once(libraries, path);
  }
  return libraries;
}
