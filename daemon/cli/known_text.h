// Printing the published results (see explain/known.h).
#pragma once

#include "cli/style.h"
#include "results/verdict_query.h"

// The bugs in a member of `known`, under a heading, if there are any.
void known_text_bugs(const json_t *known, const char *member, Colour colour, const char *heading,
                     gboolean in_full);
void known_text_never_measured(const json_t *known);

// Points to the known bugs that a verdict looks like.
void known_text_like(const Home *home, const ProbeVerdict *answer);
