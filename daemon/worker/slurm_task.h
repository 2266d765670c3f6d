// Running a batch as one task of a cluster's job.
//
// The answer is one file, written whole or not at all: {"machine", "node", "lines"}, each line as
// job_result_to_json() has it. A node that is unlike the manifest's "machine" runs nothing.
#pragma once

#include "base/common.h"

// DIR NUMBER: reads DIR/NUMBER.json and writes DIR/NUMBER.out
int slurm_task_main(char **args);
