// The gate for an upgrade: does every probe pass on one version?
#pragma once

#include "engine/sweep.h"

// Tries `probes` on the version `typed` of `axis`, and then judges them on every GPU and driver in
// use. `axis` may be NULL: then it is the toolkit, or the only axis that the probes use. Gives
//   {"axis", "passes": COUNT, "fails": [ITEM], "unknown": [ITEM]}
// where an ITEM is {"probe", "variant", "list", "version", "conditions", "reason"}.
json_t *gate_run(TrialRunner *runner, const GPtrArray *probes, const char *axis, const char *typed,
                 const SweepOptions *options, GError **error);
