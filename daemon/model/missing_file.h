// A compile or a run that failed because something is not there, and whose doing that is.
//
// What the version lacks makes a skip of the kind "missing", unless the failure shows the probe's
// symptom, and then it stands. What the machine or an incomplete install lacks makes a plain skip.
// Each check reads the output of a failed trial, and returns whether it found the cause there.
#pragma once

#include "model/components.h"
#include "model/trial.h"

#define MISSING_FILE_INSTALL_FIX "put a full install in CUBISECT_TOOLKITS"

// The versions that a trial used.
typedef struct {
  const GPtrArray *includes, *libraries; // the toolkit's directories; empty if there is none
  gboolean other_axes; // a file that is no part of a toolkit may be one version's own
} Installed;

// The host compiler, the C and C++ libraries, or the driver does not suit the version.
gboolean missing_file_check_machine(Trial *trial, const char *output);

// A compiler did not find a header, or a linker a library.
gboolean missing_file_check_build(Trial *trial, const char *output, const Installed *installed);

// A shared library, a symbol or a Python module could not be loaded.
gboolean missing_file_check_load(Trial *trial, const char *output, const Installed *installed);

// All of those checks, for a command that may build as well as run.
gboolean missing_file_check_command(Trial *trial, const char *output, const Installed *installed);
// The install lacks `component`, to which `what` belongs. Sets `lacks` if that can be fetched.
void missing_file_blame_install(Trial *trial, const char *what, const Component *component);
// The version lacks what `reason` says.
void missing_file_blame_version(Trial *trial, const char *reason);
