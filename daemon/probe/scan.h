// Sorting the files of a probes directory into probes, their helpers, and what is left out.
#pragma once

#include "base/common.h"

typedef struct {
  GPtrArray *paths;    // of the probes, by name; of two with one name, the one that has it is first
  GPtrArray *left_out; // a message for each file that nothing uses
  GPtrArray *problems; // the same, for a file that looks as if it was meant to be a probe
} Scan;

// Only `with_messages` fills the last two lists, which may take reading every probe.
Scan *scan_probes(const char *dir, gboolean with_messages);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)
