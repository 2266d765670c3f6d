#include "model/job.h"

#include <stddef.h>

const char *const job_type_names[] = {"kernel", "module", "program", "script", NULL};
