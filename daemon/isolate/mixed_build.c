// The project's own build command makes each mix. Sources that are to change are touched, so the
// build system asks for their objects again and links them in its own order.
#include "isolate/mixed_build.h"

#include "build/project_job.h"
#include "isolate/device_code.h"

#include <fcntl.h>
#include <sys/stat.h>

// The toolkit of a side and the copy of the project, as a trial would have them.
static Job *describe_side(const MixedBuild *build, const Side *side) {
  Isolator *isolator = build->isolator;
  Builder *builder = isolator->context.runner->builder;
  g_autoptr(Experiment) experiment = experiment_new(&isolator->context, side, "places", "");
  experiment->wrapper_dir = build->dir;
  Job *job = job_new(JOB_PROJECT);
  const Task *task = experiment_task(&isolator->context, experiment);
  if (task)
    project_job_describe(job, &task->spec, "", builder_cache(builder), builder_views(builder),
                         NULL);
  return job;
}

static const Side *own_side(const MixedBuild *build) {
  const Question *question = build->isolator->context.question;
  return build->links_with_bad ? &question->bad : &question->good;
}

MixedBuild *mixed_build_new(Isolator *isolator, gboolean links_with_bad) {
  const Question *question = isolator->context.question;
  MixedBuild *build =
      STRUCT_NEW(MixedBuild, .isolator = isolator, .links_with_bad = links_with_bad,
                 .dir = g_build_filename(isolator->dir, links_with_bad ? "bad" : "good", NULL));
  g_autoptr(Job) own = describe_side(build, own_side(build));
  g_autoptr(Job) other = describe_side(build, links_with_bad ? &question->good : &question->bad);
  build->copy = g_strdup(own->copy ? own->copy : "");
  build->commands = build_log_read(build->dir);
  // A build that is up to date would ask for nothing, and so tell nothing.
  if (!build->commands->len && own->tree)
    files_remove(own->tree);
  build->plan =
      STRUCT_NEW(MixPlan, .own_view = g_strdup(own->view), .other_view = g_strdup(other->view),
                 .by_other = list_new(), .with_flag = list_new());
  return build;
}

void mixed_build_free(MixedBuild *build) {
  if (!build)
    return;
  mix_plan_free(build->plan);
  g_ptr_array_unref(build->commands);
  FREE_ALL(build->dir, build->copy, build);
}

static gboolean is_as_planned(const MixedBuild *build, const BuildCommand *command) {
  g_autofree char *choice = command->source ? mix_plan_choice(build->plan, command->source) : NULL;
  return !choice || !strcmp(choice, command->choice);
}

static gboolean prepare(gpointer data, GError **error) {
  const MixedBuild *build = data;
  FOR_EACH (BuildCommand, command, build->commands) {
    if (is_as_planned(build, command) && !command->has_failed)
      continue;
    // A source outside the copy is the user's own file.
    if (command->source && files_is_under(command->source, build->copy))
      utimensat(AT_FDCWD, command->source, NULL, AT_SYMLINK_NOFOLLOW);
    files_remove(command->output);
  }
  return mix_plan_write(build->dir, build->plan, error);
}

static char *check(gpointer data, const Experiment *experiment) {
  MixedBuild *build = data;
  g_ptr_array_unref(build->commands);
  build->commands = build_log_read(build->dir);
  const gboolean has_run = experiment->result == RESULT_PASSES || experiment->stage == STAGE_RUN;
  FOR_EACH (BuildCommand, command, build->commands)
    if (has_run && !is_as_planned(build, command))
      return g_strdup_printf("the build did not compile %s again",
                             strrchr(command->source, '/') + 1);
  return NULL;
}

static MixResult try_plan(MixedBuild *build, MixPurpose purpose, const char *description) {
  const MixPlan *plan = build->plan;
  g_autofree char *by_other = list_quote(plan->by_other);
  g_autofree char *with_flag = list_quote(plan->with_flag);
  g_autofree char *key = g_strjoin("\n", build->dir, by_other, with_flag,
                                   plan->with_flag->len ? plan->flag : NULL, NULL);
  return isolator_run(build->isolator, &(TestRun){.key = key,
                                                  .description = description,
                                                  .side = own_side(build),
                                                  .wrapper_dir = build->dir,
                                                  .purpose = purpose,
                                                  .prepare = prepare,
                                                  .check = check,
                                                  .data = build});
}

MixResult mixed_build_try_whole(MixedBuild *build) {
  g_ptr_array_set_size(build->plan->by_other, 0);
  if (!build->commands->len)
    isolator_forget_results(build->isolator); // they are of a build that is gone
  g_autofree char *description = g_strconcat("all files from ", own_side(build)->version, NULL);
  return try_plan(build, MIX_SEARCHING, description);
}

// The host compiler reads a toolkit's headers only if it is told where they are.
static gboolean involves_toolkit(const BuildCommand *command) {
  g_autofree char *flags = list_join(command->flags, " ");
  return command->source && (command->is_nvcc || text_matches("/cuda|/views/|/targets/", flags));
}

GPtrArray *mixed_build_sources(const MixedBuild *build) {
  GPtrArray *sources = list_new();
  FOR_EACH (BuildCommand, command, build->commands)
    if (involves_toolkit(command) &&
        (!sources->len || strcmp(sources->pdata[sources->len - 1], command->source) != 0))
      list_add(sources, command->source);
  return sources;
}

static void plan_sides(const MixedBuild *build, const GPtrArray *bad_sources) {
  g_autoptr(GPtrArray) sources = mixed_build_sources(build);
  g_ptr_array_set_size(build->plan->by_other, 0);
  FOR_EACH (char, source, sources)
    if (list_has(bad_sources, source) != build->links_with_bad)
      list_add(build->plan->by_other, source);
}

MixResult mixed_build_try(const GPtrArray *bad_sources, MixPurpose purpose, gpointer data) {
  MixedBuild *build = data;
  g_autoptr(GPtrArray) sources = mixed_build_sources(build);
  plan_sides(build, bad_sources);
  g_autofree char *description =
      g_strdup_printf("%u of %u files from %s, linked by %s", bad_sources->len, sources->len,
                      build->isolator->isolation->bad, own_side(build)->version);
  return try_plan(build, purpose, description);
}

MixResult mixed_build_try_flag(MixedBuild *build, const GPtrArray *sources, const char *flag) {
  g_autoptr(GPtrArray) all = mixed_build_sources(build);
  plan_sides(build, all);
  list_extend(build->plan->with_flag, sources);
  trial_set_text(&build->plan->flag, flag);
  g_autofree char *description = g_strconcat("with ", flag, NULL);
  const MixResult result = try_plan(build, MIX_MENDED, description);
  g_ptr_array_set_size(build->plan->with_flag, 0);
  return result;
}

static DeviceCode *code_of(const MixedBuild *build, const BuildCommand *command,
                           const char *choice) {
  g_autofree char *path = build_log_object(build->dir, command, choice);
  return files_is_file(path) ? device_code_read(path, build->isolator->sm) : NULL;
}

gboolean mixed_build_is_same(const MixedBuild *build, const char *source) {
  FOR_EACH (BuildCommand, command, build->commands) {
    if (g_strcmp0(command->source, source) != 0)
      continue;
    g_autoptr(DeviceCode) own = code_of(build, command, CHOICE_OWN);
    g_autoptr(DeviceCode) other = code_of(build, command, CHOICE_OTHER);
    if (!own || !other || strcmp(own->digest, other->digest) != 0)
      return FALSE;
  }
  return TRUE;
}

const BuildCommand *mixed_build_find_kernel(const MixedBuild *build, const char *kernel,
                                            const GPtrArray *sources) {
  FOR_EACH (BuildCommand, command, build->commands) {
    if (!command->is_nvcc || !command->source || (sources && !list_has(sources, command->source)))
      continue;
    g_autoptr(DeviceCode) code = code_of(build, command, CHOICE_OWN);
    if (code && device_code_has_kernel(code, kernel))
      return command;
  }
  return NULL;
}

char *mixed_build_name(const MixedBuild *build, const char *source) {
  return g_strdup(files_is_under(source, build->copy) ? source + strlen(build->copy) + 1 : source);
}
