// cubisect-worker: the only code that loads NVRTC or the driver. It needs only libc at run time.
#include "base/child.h"
#include "base/supervisor.h"
#include "worker/batch.h"
#include "worker/kernel_process.h"
#include "worker/nvrtc.h"
#include "worker/pack.h"
#include "worker/slurm_task.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
  const char *name;
  int (*run)(char **args);
  int least_args;
  gboolean brief; // ends without exit handlers: CUDA's are slow, and the supervisor has none
} modes[] = {
    {"keep", supervisor_main, 4, TRUE},
    {"nvrtc", nvrtc_compile_main, 3, TRUE},
    {"kernels", kernel_process_main, 0, TRUE},
    {"nvrtc-identify", nvrtc_identify_main, 1, TRUE},
    {"pack", pack_main, 2, FALSE},
    {"batch", batch_main, 1, FALSE},
    {"launch", kernel_process_launch_main, 1, FALSE},
    {"task", slurm_task_main, 2, FALSE},
};

#ifdef __SANITIZE_ADDRESS__
// A crash in NVRTC or the driver is a result, and must end us by its signal in every build.
const char *__asan_default_options(void);
const char *__asan_default_options(void) { return "handle_segv=0"; }
#endif

int main(int argc, char **argv) {
  g_autofree char *self = files_resolve("/proc/self/exe");
  child_set_programs(self, self);
  for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
    if (argc < 2 + modes[i].least_args || strcmp(argv[1], modes[i].name) != 0)
      continue;
    const int status = modes[i].run(argv + 2);
    fflush(NULL);
    if (modes[i].brief)
      _exit(status);
    return status;
  }
  fputs("cubisect-worker is started by cubisect and by its packs.\n", stderr);
  return 2;
}
