// A batch of jobs: the one unit of work that is run, here, from a pack or on a cluster.
//
// Its JSON form is called a manifest. Members have the names of the fields below, unless a comment
// gives another. An absent member reads as empty, and text that is not given is NULL.
#pragma once

#include "model/machine.h"
#include "model/slowdown.h"

// A module is only loaded; a kernel is loaded and launched.
typedef enum { JOB_KERNEL, JOB_MODULE, JOB_PROGRAM, JOB_SCRIPT, JOB_PROJECT } JobType;
typedef enum { SEARCH_PROGRAMS, SEARCH_MODULES, SEARCH_LIBRARIES, SEARCH_PATHS } SearchPath;

// The variable of each SearchPath. NULL-terminated.
extern const char *const search_path_names[];

typedef struct {
  guint grid[3], block[3], shared;
} LaunchShape;

// As the members "grid", "block" and "shared" of an object.
LaunchShape launch_shape_read(const json_t *json);
void launch_shape_write(const LaunchShape *shape, json_t *json);

typedef struct Job {
  JobType type;
  json_t *files; // name in the working directory -> path; a relative path starts at the manifest
  json_t *needs; // path -> size, of files that are not carried and must be there
  char *control; // what must pass: one of the files, or for a script a shell command
  char *symptom;
  GPtrArray *requirements; // "requires": comparisons with sm or driver
  guint trials;
  double seconds;
  gboolean gpu;           // it needs the GPU, and so runs while nothing else does
  gboolean fresh_process; // "alone": a kernel does not share its process
  // There is no GPU here, so a program is run only to see whether it needs one. If it asks for the
  // driver, its trial is a skip of the kind "no-gpu".
  gboolean try_without_gpu;
  char *toolkit;       // its directory, or NULL
  gboolean other_axes; // a script is given versions besides the toolkit
  char *sanitizer;     // a tool of compute-sanitizer, which is sought in the toolkit first

  char *main;   // kernels and modules: which of the files to load
  char *replay; // and which is the recorded launch, or NULL for the kernel `probe`
  LaunchShape shape;
  double kernel_ms; // a limit; negative for none

  GPtrArray *argv, *env;          // programs and scripts
  GPtrArray *paths[SEARCH_PATHS]; // the directories to put first
  // What a program printed when it last passed, if it may share the GPU to do so again; or NULL.
  char *passed_with;

  // Scripts and projects. See uses.h for what is redirected, and for the facts that prove a use.
  char *view;       // its toolkit in the layout of NVIDIA's installer, or NULL
  gboolean strict;  // any other toolkit's files are replaced with the view's, or end the trial
  json_t *must_use; // a fact -> why a pass without it says nothing
  char *launch_dir; // where to note its launches (see launch_files.h), or NULL

  char *tree;        // projects: the build tree (see tree_notes.h),
  char *copy;        // the copy of the project in it, where the command runs,
  char *original;    // and the user's own directory
  gboolean builds;   // the command may build, since the project has no other that does
  gboolean has_test; // only for a build: a test follows, and may be the one to use a version
  gboolean in_shell; // it sees the variables of the shell that started the worker

  SlowdownRule slowdown; // if it has a percentage, the job is timed while nothing else runs
  struct Job *baseline;  // to time it against; NULL if it is the baseline itself
  char *baseline_name;

  json_t *cell;  // clusters: what its trials will be stored under
  char *key;     // clusters: jobs that do the same work have the same one
  guint line;    // packs: neighbouring jobs with one number are versions of one row
  gboolean edge; // packs: it may border a failure that is not in the batch
} Job;

Job *job_new(JobType type);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)
json_t *job_to_json(const Job *job);
// Whether the user wrote its command, which may then build as well as run.
static inline gboolean job_is_command(const Job *job) { return job->type >= JOB_SCRIPT; }

typedef struct {
  GPtrArray *jobs;  // Job
  guint threads;    // for the jobs that need no GPU
  GPtrArray *dirs;  // packs: the directories that it carries whole (see worker/relocate.h)
  char *pack;       // packs: the name that the database knows it by
  char *compat;     // "set", clusters: the directory of the compat driver to use
  Machine *machine; // clusters: a node that is unlike it runs nothing; or NULL
} Batch;

Batch *batch_new(guint threads);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)
json_t *batch_to_json(const Batch *batch);
Batch *batch_from_json(const json_t *json);

// NULL if the file cannot be read as JSON.
Batch *batch_load(const char *path, GError **error);

// A worker reports each trial as {"job": INDEX, "trial": TRIAL}. Reading anything else gives NULL.
json_t *job_result_to_json(size_t job, const Trial *trial);
Trial *job_result_from_json(const json_t *json, size_t *job);

// The file names, in a pack and in a job's working directory, that both sides rely on.
#define PACK_MANIFEST "manifest.json"
#define PACK_DIRS "dirs"      // has a directory for each of the batch's, by number
#define TASK_MANIFEST ".json" // after the number of a cluster's task
#define TASK_ANSWER ".out"
#define JOB_LIBRARIES "cubisect-lib"

enum { RESULTS_FORMAT = 1 };
