// A project's own build, in which only one of its files is really compiled (see Probe.only_file).
#pragma once

#include "model/job.h"

// Where the compiler wrapper finds its plan. The caller frees the path.
char *one_file_wrapper_dir(const Job *job);

// Tells the wrapper which file it is, and makes the build compile that again.
gboolean one_file_prepare(const Job *job, const char *name, GError **error);

typedef enum { ONE_FILE_NOT_REACHED, ONE_FILE_COMPILES, ONE_FILE_FAILS } OneFileResult;
OneFileResult one_file_result(const Job *job);
