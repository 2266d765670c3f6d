// The stage that finds the files behind a project's failure at run time, and a flag that avoids it.
#pragma once

#include "isolate/mixed_build.h"

// `bad` has been tried whole, and fails. Gives the guilty files' names from the top of the project.
// If there are none, a finding says why.
void guilty_files_find(MixedBuild *bad);
