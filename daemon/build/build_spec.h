// What to compile, with what, and the command line that does it.
#pragma once

#include "build/toolchain.h"
#include "catalog/host_compiler.h"
#include "catalog/install.h"
#include "probe/probe.h"

typedef struct {
  const Probe *probe;
  const Variant *variant;
  const Install *toolkit;
  const GPtrArray *others;    // Install: the other axes, whose headers come first
  const GPtrArray *supplied;  // Install: the toolkit's libraries that lie outside it; or NULL
  const Toolchain *toolchain; // that the other members come from; NULL only for a command line
  const Install *commit;      // of a project's own history, to build in place of its files; or NULL
  const char
      *wrapper_dir; // a project's compilers are run through build/compiler_wrapper.h; or NULL
  gboolean has_gpu; // what is built will be run on one
  const char *arch;
  const HostCompiler *host; // nvcc only
  gboolean keep;            // the output, even if it is never run
  gboolean in_steps;        // run nvcc as cached steps, because similar compiles will follow
  gboolean from_nothing;    // a project is built in an empty tree, to be timed
  gboolean arch_asked;      // the user chose `arch`, and it is not the default
} BuildSpec;

// Stands for the compile's temporary directory in a command line.
#define BUILD_WORK "@CUBISECT_WORK@"
#define BUILD_OUTPUT "output"

typedef struct {
  GPtrArray *argv;
  char *staged_name; // a source to write to the temporary directory first, or NULL
  char *staged_text;
} Command;

// The probe's own compile or, for `control`, that of an empty source with the same flags.
// `header_dir` holds cubisect.h.
Command *build_spec_command(const BuildSpec *spec, gboolean control, const char *header_dir);
// Makes the staged PTX declare another .version.
void command_set_ptx_version(Command *command, const char *version);
void command_free(Command *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Command, command_free)

// The other axes' installs, and then the supplied libraries. The caller frees the array.
GPtrArray *build_spec_additions(const BuildSpec *spec);
gboolean build_spec_uses_nvrtc(const Probe *probe);
gboolean build_spec_uses_nvcc(const Probe *probe);
gboolean build_spec_calls_driver(const Probe *probe);

// The source of the probe's control. The caller frees it.
char *build_spec_control_source(const Probe *probe, const Variant *variant);

// The target of a variant: the one its flags name; else `preferred` ("sm_90", or NULL); else the
// lowest from sm_80 that it allows. "" for a script. The caller frees it.
char *build_spec_arch(const Probe *probe, const Variant *variant, const char *preferred);

// Whether the flags fix the target themselves.
gboolean build_spec_fixes_arch(const Variant *variant);
