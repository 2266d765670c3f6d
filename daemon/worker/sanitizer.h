// Running a job under compute-sanitizer.
#pragma once

#include "model/job.h"

// The command, for the job's working directory. NULL when the tool is not installed.
GPtrArray *sanitizer_command(const Job *job);

// Concludes the trial anew from its log: it fails on a finding, and passes on a clean run.
void sanitizer_judge(Trial *trial);
