// Running an unpacked pack on a GPU node.
//
// The results file has a JSON object a line: {"cubisect_results": FORMAT, "pack", "machine"}, then
// the trials, then {"end": true}. A later run adds to it in the same form, so nothing is lost.
#pragma once

#include "base/common.h"

// PACK_DIR RESULTS_FILE
int pack_main(char **args);
