#include "probe/kind.h"

#include "probe/flags.h"

static gboolean program_runs(const Probe *probe, const Variant *variant) {
  return !probe->compile_only && !flags_stop_early(variant->flags);
}

// A cubin is all that a launch needs, so -cubin does not stop a kernel early.
static gboolean kernel_runs(const Probe *probe, const Variant *variant) {
  return program_runs(probe, variant) ||
         (!probe->compile_only && flags_have(variant->flags, "-cubin --cubin"));
}

static gboolean runs_if_not_compiled(const Probe *probe, G_GNUC_UNUSED const Variant *variant) {
  return !probe->kind->compiled;
}

static gboolean program_uses_gpu(const Probe *probe) { return !probe->host_only; }
static gboolean always(G_GNUC_UNUSED const Probe *probe) { return TRUE; }
static gboolean never(G_GNUC_UNUSED const Probe *probe) { return FALSE; }

const ProbeKind kind_program = {.name = "program",
                                .job = JOB_PROGRAM,
                                .compiled = TRUE,
                                .usual_compiler = COMPILER_NVCC,
                                .linked = TRUE,
                                .takes_arguments = TRUE,
                                .runs = program_runs,
                                .uses_gpu = program_uses_gpu};

const ProbeKind kind_kernel = {.name = "kernel",
                               .job = JOB_KERNEL,
                               .compiled = TRUE,
                               .usual_compiler = COMPILER_NVRTC,
                               .launched = TRUE,
                               .runs = kernel_runs,
                               .uses_gpu = always};

const ProbeKind kind_replay = {.name = "replay",
                               .job = JOB_KERNEL,
                               .compiled = TRUE,
                               .usual_compiler = COMPILER_NVCC,
                               .launched = TRUE,
                               .runs = kernel_runs,
                               .uses_gpu = always};

// It has a job only where the driver is its compiler, and that job loads it.
const ProbeKind kind_compile_only = {.name = "compile",
                                     .job = JOB_MODULE,
                                     .compiled = TRUE,
                                     .usual_compiler = COMPILER_NVCC,
                                     .runs = runs_if_not_compiled,
                                     .uses_gpu = always};

const ProbeKind kind_script = {.name = "script",
                               .job = JOB_SCRIPT,
                               .usual_compiler = COMPILER_NONE,
                               .takes_arguments = TRUE,
                               .runs = runs_if_not_compiled,
                               .uses_gpu = never};

static gboolean project_runs(const Probe *probe, G_GNUC_UNUSED const Variant *variant) {
  return !probe->only_file && text_matches("^\\h*[^#\\s]", probe->source);
}

// Only running its command shows whether that needs a GPU.
const ProbeKind kind_project = {.name = "project",
                                .job = JOB_PROJECT,
                                .has_tree = TRUE,
                                .usual_compiler = COMPILER_NONE,
                                .takes_arguments = TRUE,
                                .runs = project_runs,
                                .uses_gpu = always};
