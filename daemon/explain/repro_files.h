// The files that a report's script needs: in the script itself, or in an archive beside it.
#pragma once

#include "explain/question.h"
#include "probe/probe_copy.h"
#include "results/redaction.h"

typedef struct {
  ProbeCopy *copy;     // NULL for a project
  GPtrArray *files;    // CopiedFile
  GPtrArray *programs; // the names of those that are executable
  GPtrArray *flags;    // of the bad side, naming the files as they are here
  GPtrArray *missing;  // what the script needs, and does not get
  char *archive;       // the name of the archive, if they are too large for the script; or NULL
} ReproFiles;

// Data, such as a recorded launch, is among them only `with_data`.
ReproFiles *repro_files_new(Db *db, const Question *question, gboolean with_data, GError **error);
void repro_files_free(ReproFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReproFiles, repro_files_free)

// Adds the commands that put the files, or one file, in the current directory.
void repro_files_write(GString *script, const ReproFiles *files);
void repro_files_add_to_script(GString *script, const CopiedFile *file);
// Writes the archive, with its text redacted. `*is_changed` says whether that changed anything.
gboolean repro_files_save_archive(const ReproFiles *files, Redaction *redaction, const char *dir,
                                  gboolean *is_changed, GError **error);
