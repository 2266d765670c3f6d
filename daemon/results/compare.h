// Is it safe to upgrade? What differs between two versions of an axis, from stored trials.
#pragma once

#include "results/verdict_query.h"

// Compares `from` and `to`, as typed, over `answers`. `axis` may be NULL: then it is the one that
// has both. Either order is fine. Gives
//   {"axis", "breaks": [ITEM], "fixes": [ITEM], "still_fails": [ITEM], "unknown": [ITEM],
//    "still_passes": COUNT, "safe": true, false or null, "summary": SENTENCE,
//    "lists": [{"list", "from", "to"}], "problems": [MESSAGE]}
// where an ITEM is {"probe", "path", "variant", "title", "list", "held", "conditions", "from",
// "to", "reason"}. nvcc and NVRTC have different versions, so each item says what the two words
// stood for in its list.
json_t *compare_versions(const Home *home, const GPtrArray *answers, const char *axis,
                         const char *from, const char *to, GError **error);

// A comparison of toolkits with nothing in it, which is never safe.
json_t *compare_without_probes(void);

// Tells a comparison of the probes that could not be loaded. With any, it is never safe.
void compare_add_problems(json_t *comparison, const GPtrArray *problems);
