// A runner's kernel hosts (see host.h). One runs kernels. Once they are being used up, spares start
// and spent ones end in the background, since either takes far longer than a kernel.
#pragma once

#include "worker/runner.h"

// Starts the first host, and gives what it finds.
Machine *hosts_look(Runner *runner);

// Sees that there is a host. Gives why there cannot be, for the caller to free, or NULL.
char *hosts_open(Runner *runner);

// Gives up the host, which must be idle, for a fresh one.
void hosts_replace(Runner *runner);

// Ends the host. Gives how it ended, or NULL if there was none.
ChildResult *hosts_close(Runner *runner);

// Leaves the GPU to the host alone.
void hosts_end_others(Runner *runner);
