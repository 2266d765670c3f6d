// A pack is a batch in one file: a shell script, then a tar.gz of the worker, the manifest and the
// jobs' files.
#pragma once

#include "model/job.h"

// Whether the file at `path` starts as a pack does.
gboolean pack_recognise(const char *path);

// Checks that a pack can be written at `path` without destroying anything but an older pack.
gboolean pack_check_path(const char *path, GError **error);

// Writes the file whole or not at all. The jobs' files are left with their paths inside the pack.
gboolean pack_write(const char *path, Batch *batch, GError **error);
