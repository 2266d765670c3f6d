// The matrix and verdicts, as text.
#pragma once

#include "cli/style.h"
#include "results/verdict_query.h"

// A table of probes by versions for each list, a legend, and each line's verdict.
void print_matrix(const GPtrArray *answers);

// One verdict in full.
void print_answer(const ProbeVerdict *answer);

// The items in one member of a comparison or a gate, under a heading if there are any.
void print_items(const json_t *answer, const char *member, Colour colour, const char *heading);
