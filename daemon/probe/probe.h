// A probe: a small repro, and what its directives say about it.
#pragma once

#include "model/cell.h"
#include "model/job.h"
#include "model/requirement.h"
#include "probe/project_tree.h"

typedef enum {
  COMPILER_NVRTC,
  COMPILER_NVCC,
  COMPILER_PTXAS,
  COMPILER_JIT,
  COMPILER_NONE
} Compiler;
typedef enum { LANGUAGE_CUDA, LANGUAGE_PTX, LANGUAGE_PYTHON, LANGUAGE_SHELL } Language;
typedef enum {
  LIMIT_REGISTERS,
  LIMIT_SPILLS,
  LIMIT_COMPILE_SECONDS,
  LIMIT_KERNEL_MS,
  LIMITS
} Limit;

// Indexed by the enumerations above, and NULL-terminated.
extern const char *const compiler_names[], *const limit_names[];

typedef struct {
  char *name;
  GPtrArray *flags; // the probe's, then --flags, then its own
} Variant;

// What follows "python3" for a file of tests.
#define PROBE_PYTEST "-m pytest -q -p no:cacheprovider"

typedef struct Probe Probe;

// What one form of probe is like. Callers ask for a property, and never which form it is. The rows
// are in probe/kind.c, and probe/form.c chooses among them.
typedef struct {
  const char *name;         // as `cubisect list` shows it
  JobType job;              // how a worker runs it
  gboolean compiled;        // we compile it; otherwise it is only told where the versions are
  gboolean has_tree;        // its own commands build and run it, in a copy of its directory
  Compiler usual_compiler;  // for CUDA source without probe.compiler
  gboolean linked;          // it is built into an executable
  gboolean launched;        // we launch its kernel in a shared process, so its trials are cheap
  gboolean takes_arguments; // and an environment
  // Whether a variant is run after it is built.
  gboolean (*runs)(const Probe *probe, const Variant *variant);
  // Whether a run is taken to need a GPU even if no directive asks for one.
  gboolean (*uses_gpu)(const Probe *probe);
} ProbeKind;

struct Probe {
  char *name;
  char *path;       // as it was found: the file, or the folder
  char *dir, *file; // where the source really is, and its name there
  char *source;     // normalised, valid UTF-8
  gboolean folder;
  GPtrArray *files;      // its own: the folder's, and the headers it includes; relative to `dir`
  GPtrArray *stamps;     // of those files when they were read
  char *content;         // digest of those files
  char *content_of_code; // the same without its recorded launch; NULL if it has none
  char *options;         // the overrides, as they would be typed

  Language language;
  const char *host_language; // "c" or "c++" if nvcc is to hand it to the host compiler, or NULL
  const ProbeKind *kind;
  Compiler compiler;
  gboolean compile_only; // by probe.stage
  gboolean wants_run;    // by probe.stage, or by a pasted command line that runs it
  gboolean must_not_compile;
  gboolean arch_specific; // its code needs a target such as sm_90a
  gboolean host_only;     // a program that plainly makes no use of CUDA
  gboolean uses_header;   // includes <cubisect.h>

  char *title, *link, *symptom, *control; // or NULL
  char *workaround;                       // or NULL
  GPtrArray *tags;
  char *diagnostic; // what a probe that must not compile is to be rejected with, or NULL
  char *replay;     // which of its files is the recorded launch, or NULL
  GPtrArray *flags;
  GPtrArray *args, *env;   // of a program or script; each of `env` is NAME=value
  GPtrArray *variants;     // Variant
  GPtrArray *requirements; // Requirement
  gboolean requires_gpu;
  GPtrArray *uses;          // axes
  gboolean toolkit_assumed; // a script that names no axis, and so is taken to use the toolkit
  LaunchShape shape;
  double limits[LIMITS]; // negative: none
  double timeout;        // 0: the stage's default
  guint trials;
  SlowdownRule slowdown;

  gboolean is_pytest_file; // a script that only defines tests
  gboolean on_nvrtc;       // a script or a project whose toolkits are those of the list "nvrtc"
  GPtrArray *named_files;  // the paths of the code that a project's commands name
  char *project_dir;       // as probe.project gives it, or NULL
  char *build;             // a project's command, or NULL
  char *only_file;         // the one source that its build is to compile, from its top; or NULL
  gboolean in_shell;       // its commands see the environment of the shell
  ProjectTree *project;    // or NULL
};

// What the command line adds to a probe's directives. Any may be NULL.
typedef struct {
  const char *flags, *symptom;
  const char *args; // in place of probe.args
  const char *slower, *metric, *better, *file;
  char **env; // NAME=value, NULL-terminated
} Overrides;

// The overrides that a probe's `options` stand for.
Overrides *overrides_read(const char *options);
void overrides_free(Overrides *overrides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overrides, overrides_free)

// Whether any override is set. `overrides` may be NULL.
gboolean overrides_given(const Overrides *overrides);

// A probe with every default set, for probe_load() to fill in.
Probe *probe_new(void);
void probe_free(Probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_free)

// The variant belongs to the probe.
Variant *probe_add_variant(Probe *probe, const char *name);

// Sets one NAME=value, in place of any other value of that name.
gboolean probe_set_env(Probe *probe, const char *setting, GError **error);

// Whether a variant is run after it is compiled, and whether that takes a GPU.
gboolean probe_runs(const Probe *probe, const Variant *variant);
gboolean probe_needs_gpu(const Probe *probe, const Variant *variant);

// Whether its directives ask for a GPU or a driver.
gboolean probe_declares_gpu(const Probe *probe);

// The compiler whose versions make up its toolkit axis: "nvrtc" or "nvcc".
const char *probe_toolkits(const Probe *probe);

// Whether its source, or a file that it brings or names, has a match of the pattern.
gboolean probe_mentions(const Probe *probe, const char *pattern);
// FALSE once any of its files has changed since it was loaded.
gboolean probe_unchanged(const Probe *probe);

// Whether its runs are stored under a driver. A script may use the GPU without saying so.
gboolean probe_meets_driver(const Probe *probe, const Variant *variant);

// The row of a variant, not yet stored. The caller frees it.
Row *probe_row_new(const Probe *probe, const Variant *variant);
