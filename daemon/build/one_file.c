// The compiler wrapper leaves empty files in place of the project's other objects, and of whatever
// is linked from them. So the file gets the flags that this version's own configuration gives it,
// with any build system. Only its compile is judged: what the build does afterwards may well fail.
#include "build/one_file.h"

#include "build/build_log.h"

#include <fcntl.h>
#include <sys/stat.h>

char *one_file_wrapper_dir(const Job *job) { return g_build_filename(job->tree, "wrapper", NULL); }

gboolean one_file_prepare(const Job *job, const char *name, GError **error) {
  g_autofree char *dir = one_file_wrapper_dir(job);
  build_log_clear(dir);
  g_autoptr(MixPlan) plan = mix_plan_read(dir);
  g_autofree char *source = g_build_filename(job->copy, name, NULL);
  trial_set_text(&plan->only, source);
  trial_set_text(&plan->copy, job->copy);
  trial_set_text(&plan->original, job->original);
  utimensat(AT_FDCWD, source, NULL, AT_SYMLINK_NOFOLLOW);
  return mix_plan_write(dir, plan, error);
}

OneFileResult one_file_result(const Job *job) {
  g_autofree char *dir = one_file_wrapper_dir(job);
  g_autoptr(GPtrArray) commands = build_log_read(dir);
  FOR_EACH (BuildCommand, command, commands)
    if (command->has_failed)
      return ONE_FILE_FAILS;
  return commands->len ? ONE_FILE_COMPILES : ONE_FILE_NOT_REACHED;
}
