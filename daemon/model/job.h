// The manifest of a batch: the one unit of work that is run, here, from a pack or on a cluster.
//
// It is {"jobs": [JOB...], "threads": N}. Each JOB has:
//   type      "kernel", "module" (load only), "program" or "script"
//   files     name in the working directory -> path; a relative path starts at the manifest
//   main      which of the files to load                             kernels and modules
//   control   a file name (kernel, module, program) or shell command (script) that must pass
//   gpu       it needs the GPU, and so runs while nothing else does
//   try_without_gpu  programs: there is no GPU here, so run it only to see whether it needs one. If
//             it asks for the driver, its trial is a skip of the kind "no-gpu"
//   alone     a kernel gets a fresh process
//   trials, seconds, symptom, requires (comparisons with sm or driver)
//   grid, block (three numbers each), shared, kernel_ms (a limit)    kernels
//   argv, env, paths (variable -> directories to put first)          programs and scripts
//   needs     path -> size, of files that are not carried and must be there
//   sanitizer a tool of compute-sanitizer, sought in `toolkit` first; only its findings fail
//   cell      clusters: what its trials will be stored under
//   line      packs: neighbouring jobs with one line number are versions of one row
//   edge      packs: it may border a failure that is not in the batch
//
// The worker answers with {"job": INDEX, "trial": TRIAL} for each trial.
#pragma once

typedef enum { JOB_KERNEL, JOB_MODULE, JOB_PROGRAM, JOB_SCRIPT } JobType;

// Indexed by JobType, and NULL-terminated.
extern const char *const job_type_names[];

// The file names, in a pack and in a job's working directory, that both sides rely on.
#define PACK_MANIFEST "manifest.json"
#define TASK_MANIFEST ".json" // after the number of a cluster's task
#define TASK_ANSWER ".out"
#define JOB_LIBRARIES "cubisect-lib"

enum { RESULTS_FORMAT = 1 };
