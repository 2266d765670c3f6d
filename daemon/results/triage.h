// Which failures are open, and whether anyone has looked at them.
#pragma once

#include "results/verdict_query.h"

// The newest version tested, if it fails with the target failure and the verdict is sure of that.
const VersionResult *triage_open_failure(const Verdict *verdict);

// What an ack covers: the failures that are open among `answers`. The caller frees it.
json_t *triage_failures(const GPtrArray *answers);

// {"owner", "note", "ticket", "at"} if the open failure of `answer` has an ack, else NULL. The
// caller frees it.
json_t *triage_ack(Db *db, const ProbeVerdict *answer);
