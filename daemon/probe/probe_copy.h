// A probe's files and flags, rearranged to work from one directory on any machine. The headers of
// the toolkit and of the system stay where they are.
#pragma once

#include "probe/probe.h"

typedef struct {
  char *name; // relative
  GBytes *bytes;
} CopiedFile;

CopiedFile *copied_file_new(const char *name, const void *bytes, gsize length);
void copied_file_free(CopiedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CopiedFile, copied_file_free)
// Its content, or NULL if that is not text. The caller frees it.
char *copied_file_text(const CopiedFile *file);
gboolean copied_files_write(const GPtrArray *files, const char *dir, GError **error);

typedef struct ProbeCopy ProbeCopy;

// It borrows the probe. `also_read` has more files that a compile was seen to read, or is NULL.
ProbeCopy *probe_copy_new(const Probe *probe, const GPtrArray *also_read, GError **error);
void probe_copy_free(ProbeCopy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeCopy, probe_copy_free)

// Its CopiedFiles. The first is the main source, without its directives.
GPtrArray *probe_copy_files(const ProbeCopy *copy);
// The directives that go before that source, with the overrides among them. The caller frees them.
char *probe_copy_directives(const ProbeCopy *copy, const Overrides *overrides);
// Some of the probe's flags, as the copy needs them. The caller frees the list.
GPtrArray *probe_copy_flags(const ProbeCopy *copy, const GPtrArray *flags);
// The whole main source, which is as it was unless its flags have changed. The caller frees it.
char *probe_copy_source(const ProbeCopy *copy);
// The text with the paths of its files as they are in the copy. The caller frees it.
char *probe_copy_rename(const ProbeCopy *copy, const char *text);
