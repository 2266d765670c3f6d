// The results that the project has published for its own corpus. They never mix with a home's.
#pragma once

#include "results/verdict_query.h"

#define KNOWN_ORIGIN "Published by the cubisect project; not measured on this machine."

// The published ProbeVerdicts along the toolkit axis. The caller frees them.
GPtrArray *known_load(const Home *home, GError **error);

// What is known of a release or a compiler's version, for the target `arch` or for NULL any:
//   {"origin", "version", "arch", "bugs": [BUG], "unmeasured": [BUG], "unaffected": COUNT,
//    "never_measured": {LIST: [VERSION]}}
// With a NULL `version`, every bug that was seen on any.
json_t *known_of_version(const GPtrArray *known, const char *version, const char *arch,
                         GError **error);

// {"origin", "breaks": [BUG], "fixes": [BUG], "never_measured"} from one version to another, or
// NULL if the words name no CUDA versions.
json_t *known_between(const GPtrArray *known, const char *from, const char *to);

// The BUGs that have the diagnostic of a user's failure, and no version that contradicts it.
json_t *known_like(const Home *home, const ProbeVerdict *answer);
// Gives a verdict's JSON the member "known", if there are any.
void known_add_like(json_t *verdict, const Home *home, const ProbeVerdict *answer);
