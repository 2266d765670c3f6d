// What running commands are doing, for other processes to see. A command's report lies in its
// scratch directory, so it counts only for as long as the command lives.
#pragma once

#include "base/json.h"

// From now on, reports to `scratch`; NULL ends that.
void activity_publish(const char *scratch);

// Sets a member of the report, and takes `value`. All but `urgent` changes may be shown late.
// Safe on several threads.
void activity_set(const char *name, json_t *value, gboolean urgent);

// The reports of the live commands whose scratch directories are below `temp`. Each has "pid",
// "updated" (a time) and "beat" (a count that grows while it makes progress), and may have:
//   run                   the id of the Run that it is carrying out
//   bisecting             a probe's name
//   range                 how far that has come, in words
//   phase, done, total    as on the progress line
json_t *activity_read(const char *temp);
