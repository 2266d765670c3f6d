// Each object is kept under its command and the plan's choice for it, so a source is compiled once
// for each toolkit however many mixes are built. A command with several sources, or one that
// compiles and links, is run as a compile for each source and then a link.
#include "build/compiler_wrapper.h"

#include "base/digest.h"
#include "build/build_log.h"
#include "build/shared_objects.h"
#include "model/trace_file.h"
#include "probe/flags.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEFT_OUT_NOTE "left-out" // some object is empty, so nothing can be linked

#define MAKES_OBJECTS "-c --compile -dc --device-c -dw --device-w"
#define MAKES_DEVICE_CODE "-cubin --cubin -ptx --ptx -fatbin --fatbin"
#define MAKES_NO_CODE "-E --preprocess -M -MM --generate-dependencies -S -cuda -dryrun --dryrun"
#define ONLY_FOR_LINKING "-shared --shared -lib --lib -run --run -dlink --device-link"

typedef struct {
  const char *compiler, *typed_name; // its path, and the argv[0] by which it finds its own files
  gboolean is_nvcc;
  const char *log_dir;
  char *dir;
  MixPlan *plan;
  GPtrArray *words; // after its name
} Wrapper;

static gboolean is_source(const GPtrArray *group) {
  return flags_is_input(group, 0) && !text_matches("\\.(o|ptx)$", group->pdata[0]);
}

// A compile by the other toolkit is not traced, or it would count against the build's own.
static char **environment_for(const MixPlan *plan, gboolean by_other) {
  char **env = g_environ_unsetenv(g_get_environ(), WRAPPER_VARIABLE);
  if (!by_other)
    return env;
  for (char **entry = env; *entry; entry++) {
    g_autofree char *before = *entry;
    *entry = text_replace(before, plan->own_view, plan->other_view);
  }
  env = g_environ_unsetenv(env, TRACE_PATH_VARIABLE);
  return g_environ_setenv(env, REDIRECT_FROM_VARIABLE, plan->own_view, TRUE);
}

static int run_compiler(const Wrapper *wrapper, const GPtrArray *words, gboolean by_other) {
  const MixPlan *plan = wrapper->plan;
  g_autoptr(GPtrArray) argv = list_new();
  if (by_other && wrapper->is_nvcc) {
    list_addf(argv, "%s/bin/nvcc", plan->other_view);
    list_add(argv, argv->pdata[0]);
  } else {
    list_add(argv, wrapper->compiler);
    list_add(argv, wrapper->typed_name);
  }
  FOR_EACH (char, word, words)
    g_ptr_array_add(argv, by_other ? text_replace(word, plan->own_view, plan->other_view)
                                   : g_strdup(word));
  g_ptr_array_add(argv, NULL);
  g_auto(GStrv) env = environment_for(plan, by_other);
  g_autoptr(GError) error = NULL;
  int status = 0;
  if (!g_spawn_sync(NULL, (char **)argv->pdata, env,
                    G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL,
                    NULL, &status, &error))
    return fprintf(stderr, "cubisect: %s\n", error->message), 1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static BuildCommand *command_new(const Wrapper *wrapper, const GPtrArray *flags, const char *source,
                                 const char *output) {
  BuildCommand *command = STRUCT_NEW(
      BuildCommand, .dir = g_strdup(wrapper->dir), .flags = list_copy(flags),
      .source = source ? g_canonicalize_filename(source, wrapper->dir) : NULL,
      .output = g_canonicalize_filename(output, wrapper->dir), .is_nvcc = wrapper->is_nvcc);
  g_autoptr(GPtrArray) parts = list_copy(flags);
  list_addf(parts, "%s %s %s", wrapper->compiler, wrapper->dir, source ? source : "");
  command->key = digest_list(parts);
  command->choice = source ? mix_plan_choice(wrapper->plan, command->source) : NULL;
  return command;
}

// Copies the object, and the file of dependencies that some builds insist on.
static gboolean copy_products(const BuildCommand *command, const char *kept, gboolean to_keep) {
  g_autoptr(GPtrArray) named = flags_values(command->flags, "-MF --dependency-output");
  g_autofree char *kept_list = g_strconcat(kept, "-dependencies", NULL);
  const char *own_list = named->len ? named->pdata[0] : NULL;
  const gint64 now = g_get_real_time();
  if (own_list)
    files_clone(to_keep ? own_list : kept_list, to_keep ? kept_list : own_list, now, NULL);
  g_autofree char *part = g_strconcat(kept, "-part", NULL);
  if (to_keep)
    return files_copy(command->output, part, NULL) && rename(part, kept) == 0;
  files_remove(command->output);
  return files_copy(kept, command->output, NULL);
}

// A source that the build made itself may be a test of the compiler, as is one whose object is
// thrown away.
static gboolean is_left_out(const MixPlan *plan, const BuildCommand *command) {
  if (!files_is_under(command->source, plan->copy) ||
      !files_is_under(command->output, plan->copy) ||
      text_matches("/CMakeFiles/(CMakeTmp|CMakeScratch)/", command->output))
    return FALSE;
  g_autofree char *original =
      g_strconcat(plan->original, command->source + strlen(plan->copy), NULL);
  return files_is_file(original);
}

static int leave_empty(const Wrapper *wrapper, const BuildCommand *command) {
  g_autoptr(GPtrArray) paths = flags_values(command->flags, "-MF --dependency-output");
  list_add(paths, command->output);
  list_addf(paths, "%s/" LEFT_OUT_NOTE, wrapper->log_dir);
  FOR_EACH (char, path, paths)
    close(creat(path, FILES_PLAIN));
  return 0;
}

static int compile_plainly(const Wrapper *wrapper, const BuildCommand *command, const char *source,
                           const char *output) {
  g_autoptr(GPtrArray) words = list_copy(command->flags);
  if (list_has(wrapper->plan->with_flag, command->source) && wrapper->is_nvcc)
    list_add(words, wrapper->plan->flag);
  list_add(words, source);
  list_add(words, "-o");
  list_add(words, output);
  return run_compiler(wrapper, words, g_str_has_prefix(command->choice, CHOICE_OTHER));
}

static int compile(const Wrapper *wrapper, const GPtrArray *flags, const char *source,
                   const char *output) {
  g_autoptr(BuildCommand) command = command_new(wrapper, flags, source, output);
  const MixPlan *plan = wrapper->plan;
  if (*plan->only && strcmp(command->source, plan->only) != 0)
    return is_left_out(plan, command) ? leave_empty(wrapper, command)
                                      : compile_plainly(wrapper, command, source, output);
  g_autofree char *kept = build_log_object(wrapper->log_dir, command, command->choice);
  int status = 0;
  if (!files_is_file(kept) || !copy_products(command, kept, FALSE)) {
    status = compile_plainly(wrapper, command, source, output);
    if (!status && !*plan->only)
      copy_products(command, kept, TRUE);
  }
  command->has_failed = status != 0;
  return build_log_add(wrapper->log_dir, command, NULL) ? status : 1;
}

static int link_objects(const Wrapper *wrapper, const GPtrArray *words, const char *output) {
  g_autoptr(BuildCommand) command = command_new(wrapper, words, NULL, output ? output : "a.out");
  if (*wrapper->plan->only) {
    g_autofree char *note = files_first(wrapper->log_dir, LEFT_OUT_NOTE);
    return note ? leave_empty(wrapper, command) : run_compiler(wrapper, words, FALSE);
  }
  const int status = run_compiler(wrapper, words, FALSE);
  command->has_failed = status != 0;
  build_log_add(wrapper->log_dir, command, NULL);
  return status;
}

static char *object_for(const Wrapper *wrapper, const char *source, const char *output,
                        gboolean links) {
  if (output && !links)
    return g_strdup(output);
  if (!links) {
    g_autofree char *name = g_path_get_basename(source);
    return g_strdup_printf("%.*s.o", (int)(strrchr(name, '.') - name), name);
  }
  g_autofree char *both = g_strconcat(source, output, NULL);
  g_autofree char *digest = digest_bytes(both, strlen(both));
  return g_strdup_printf("%s/.cubisect-%.16s.o", wrapper->dir, digest);
}

static int compile_each(const Wrapper *wrapper, const GPtrArray *groups, const char *output) {
  const gboolean links = !flags_have(wrapper->words, MAKES_OBJECTS " " MAKES_DEVICE_CODE);
  g_autoptr(GPtrArray) flags = list_new();
  FOR_EACH (GPtrArray, group, groups) {
    const gboolean is_file = *(char *)group->pdata[0] != '-';
    if (!is_file &&
        !flags_group_is(group, links ? "-o --output-file " ONLY_FOR_LINKING : "-o --output-file"))
      list_extend(flags, group);
  }
  if (links)
    list_add(flags, "-c");
  g_autoptr(GPtrArray) link = list_new();
  int status = 0;
  FOR_EACH (GPtrArray, group, groups) {
    char *object = is_source(group) ? object_for(wrapper, group->pdata[0], output, links) : NULL;
    if (object && !status)
      status = compile(wrapper, flags, group->pdata[0], object);
    if (object)
      g_ptr_array_add(link, object);
    else if (!flags_group_is(group, "-x --x " FLAGS_DEPENDENCY_FILE))
      list_extend(link, group);
  }
  return status || !links ? status : link_objects(wrapper, link, output);
}

static int wrap(const Wrapper *wrapper, const GPtrArray *typed) {
  const GPtrArray *words = wrapper->words;
  g_autoptr(GPtrArray) groups = flags_groups(words);
  g_autoptr(GPtrArray) outputs = flags_values(words, "-o --output-file");
  const char *output = outputs->len ? outputs->pdata[0] : NULL;
  guint sources = 0;
  gboolean is_cmakes_test = FALSE;
  FOR_EACH (GPtrArray, group, groups) {
    g_autofree char *path = g_canonicalize_filename(group->pdata[0], wrapper->dir);
    sources += (guint)is_source(group);
    is_cmakes_test |= text_matches("/CMakeFiles/([\\d.]+|CMakeTmp|CMakeScratch)/", path);
  }
  const gboolean has_unknown_output = flags_have(words, "-odir --output-directory") ||
                                      (!output && flags_have(words, MAKES_DEVICE_CODE));
  if (is_cmakes_test || has_unknown_output || flags_have(words, MAKES_NO_CODE) ||
      (!sources && !output))
    return run_compiler(wrapper, typed, FALSE);
  return sources ? compile_each(wrapper, groups, output) : link_objects(wrapper, words, output);
}

// Gives our children the build's own LD_ variables, which the tracer hid from us.
static void restore_environment(void) {
  g_unsetenv("LD_LIBRARY_PATH");
  g_auto(GStrv) names = g_listenv();
  for (char **name = names; *name; name++)
    if (g_str_has_prefix(*name, WRAPPER_HIDDEN_PREFIX)) {
      g_setenv(*name + strlen(WRAPPER_HIDDEN_PREFIX), g_getenv(*name), TRUE);
      g_unsetenv(*name);
    }
}

int compiler_wrapper_main(const char *compiler, char **argv) {
  restore_environment();
  if (g_getenv(WRAPPER_SHARED_VARIABLE))
    return shared_objects_compile(compiler, argv);
  const char *log_dir = g_getenv(WRAPPER_DIR_VARIABLE);
  if (!log_dir)
    return fputs("cubisect: this is only started for a project's compilers\n", stderr), 2;
  g_autofree char *dir = g_get_current_dir();
  g_autoptr(MixPlan) plan = mix_plan_read(log_dir);
  g_autoptr(GPtrArray) typed = list_new();
  gboolean is_text = TRUE;
  for (char **word = argv + 1; *word; word++) {
    list_add(typed, *word);
    is_text &= g_utf8_validate(*word, -1, NULL);
  }
  g_autoptr(GPtrArray) words = is_text ? flags_expand_files(typed, dir, NULL) : NULL;
  const Wrapper wrapper = {compiler, argv[0], g_str_has_suffix(compiler, "/nvcc"), log_dir, dir,
                           plan,     words};
  return words ? wrap(&wrapper, typed) : run_compiler(&wrapper, typed, FALSE);
}
