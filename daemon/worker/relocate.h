// Putting the build trees and toolkit views that a pack carries in a place on this machine.
#pragma once

#include "model/job.h"

// Moves the directories of the unpacked pack in `dir`, and gives its batch with the new paths.
Batch *relocate_pack(const char *dir, GError **error);
