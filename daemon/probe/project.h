// Project probes: a directory, a command that builds it, and a command that tests it. The probe's
// file is a shell script with `probe.project`, whose body is the test.
#pragma once

#include "probe/probe.h"

// A project probe as it is given on the command line. Any member but the first may be NULL.
typedef struct {
  const char *root;
  const char *below; // the directory, from the top, in which the commands run
  const char *build;
  char *const *command; // NULL-terminated
  const char *timeout;
  gboolean in_shell;
  const Overrides *overrides; // to write into the file
} ProjectWords;

// The text of its file, for the caller to free.
char *project_text(const ProjectWords *words);
// Reads the tree of a probe whose directives have been read, and sets `content`.
gboolean project_gather(Probe *probe, GError **error);
// Its script without the comments at its top, or NULL if it has none. The caller frees it.
char *project_command(const Probe *probe);

// The source whose compile fails in a build's log, from the top of the project; or NULL. The caller
// frees it.
char *project_failing_source(const Probe *probe, const char *log);
guint project_count_sources(const Probe *probe);
// Whether it is a project whose build, going by its command, keeps every core busy.
gboolean project_builds_in_parallel(const Probe *probe);
