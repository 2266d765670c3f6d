// cubisect: finds the worker, then hands over to the command.
#include "base/child.h"
#include "base/stop.h"
#include "build/compiler_wrapper.h"
#include "cli/cli.h"
#include "model/trace_file.h"

// Beside us in a build directory; under libexec once installed.
static void find_worker(void) {
  g_autofree char *self = files_resolve("/proc/self/exe");
  g_autofree char *dir = g_path_get_dirname(self ? self : ".");
  g_autofree char *found = files_first(dir, "cubisect-worker ../libexec/cubisect/cubisect-worker");
  g_autofree char *path = g_canonicalize_filename(found ? found : "cubisect-worker", dir);
  child_set_programs(self, path);
}

int main(int argc, char **argv) {
  if (argc > 3 && !strcmp(argv[1], WRAPPER_MODE))
    return compiler_wrapper_main(argv[2], argv + 3);
  stop_on_signals();
  find_worker();
  return cli_main(argc, argv);
}
