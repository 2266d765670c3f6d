// What has to go along with the worker to another machine.
#pragma once

#include "base/common.h"

// The name that each file gets beside the worker -> its path. The worker itself is
// "cubisect-worker".
json_t *worker_files(void);
