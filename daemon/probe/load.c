// Loading goes in a fixed order, since each step needs the one before: the directives, the command
// line's overrides, the form, the compiler, the checks that these fit together, and the files.
#include "probe/load.h"

#include "probe/command_line.h"
#include "probe/directives.h"
#include "probe/flags.h"
#include "probe/form.h"
#include "probe/project.h"
#include "probe/source.h"

static const char *const extensions[] = {".cu", ".ptx", ".py", ".sh", NULL}; // by Language

gboolean probe_is_host_source(const char *name) {
  return text_index(strrchr(name, '.'), (const char *[]){".cpp", ".cc", ".cxx", ".c", NULL}) >= 0;
}

static int language_of(const char *name) {
  return probe_is_host_source(name) ? LANGUAGE_CUDA : text_index(strrchr(name, '.'), extensions);
}

static gboolean is_folder_source(const char *name) {
  return language_of(name) >= 0 && strrchr(name, '.') == name + strlen("probe") &&
         !g_ascii_strncasecmp(name, "probe", strlen("probe"));
}

static GPtrArray *folder_sources(const char *dir) {
  g_autoptr(GPtrArray) names = files_list(dir);
  REMOVE_IF(char, each, names, !is_folder_source(each));
  // Beside a probe.cu or a script, a probe.cpp is a helper.
  g_autoptr(GPtrArray) main_sources = list_new();
  FOR_EACH (char, name, names)
    if (!probe_is_host_source(name))
      list_add(main_sources, name);
  return g_ptr_array_ref(main_sources->len ? main_sources : names);
}

char *probe_name_of(const char *path) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  g_autofree char *name = g_path_get_basename(absolute);
  if (files_is_dir(path)) {
    g_autoptr(GPtrArray) sources = folder_sources(path);
    return sources->len ? g_steal_pointer(&name) : NULL;
  }
  return language_of(name) < 0 ? NULL : g_strndup(name, (gsize)(strrchr(name, '.') - name));
}

// Sets where the probe is. `*shown` gets the source's path as the user would know it.
static gboolean locate(Probe *probe, const char *path, char **shown, GError **error) {
  probe->name = probe_name_of(path);
  probe->path = g_canonicalize_filename(path, NULL);
  probe->folder = files_is_dir(path);
  if (!probe->name)
    return error_set(error,
                     "%s: a probe is a " PROBE_EXTENSIONS " file, or a folder with a probe.cu or "
                     "the like; for a folder of probes, use --probes",
                     path);
  g_autoptr(GPtrArray) sources = folder_sources(path);
  if (sources->len > 1)
    return error_set(error, "%s:1: it has both %s and %s; rename the one that is a helper", path,
                     (char *)sources->pdata[0], (char *)sources->pdata[1]);
  *shown = g_build_filename(path, probe->folder ? sources->pdata[0] : NULL, NULL);
  probe->language = (Language)language_of(*shown);
  if (probe_is_host_source(*shown))
    probe->host_language = g_str_has_suffix(*shown, ".c") ? "c" : "c++";
  g_autofree char *real = files_resolve(path);
  if (!real)
    return error_from_errno(error, "%s", path);
  if (!files_is_file(*shown))
    return error_set(error, "%s:1: this is not an ordinary file", *shown);
  probe->dir = probe->folder ? g_strdup(real) : g_path_get_dirname(real);
  probe->file = g_path_get_basename(probe->folder ? *shown : real);
  if (!g_utf8_validate(real, -1, NULL) || !g_utf8_validate(probe->path, -1, NULL) ||
      text_matches("\\p{Cc}", probe->name))
    return error_set(error, "%s:1: its path is not plain UTF-8 text; rename it", path);
  return TRUE;
}

static gboolean apply_slowdown(Probe *probe, const Overrides *overrides, GPtrArray *typed,
                               GError **error) {
  const struct {
    Key key;
    const char *option, *value;
  } given[] = {{KEY_SLOWER, "--slower", overrides->slower},
               {KEY_METRIC, "--metric", overrides->metric},
               {KEY_BETTER, "--better", overrides->better}};
  for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
    if (!given[i].value)
      continue;
    if (!directives_set_slowdown(probe, given[i].key, given[i].value, error))
      return FALSE;
    list_add(typed, given[i].option);
    list_add(typed, given[i].value);
  }
  return TRUE;
}

static gboolean apply_overrides(Probe *probe, const Overrides *overrides, GError **error) {
  g_autoptr(GPtrArray) typed = list_new();
  if (overrides->flags) {
    g_autoptr(GPtrArray) flags = list_new();
    if (!flags_split(flags, overrides->flags, "flags", error) ||
        !command_line_read(probe, probe->flags, flags, error))
      return FALSE;
    if (flags->len) {
      list_add(typed, "--flags");
      g_ptr_array_add(typed, list_quote(flags));
    }
  }
  if (overrides->symptom) {
    if (!directives_set_symptom(probe, overrides->symptom, error))
      return FALSE;
    list_add(typed, "--symptom");
    list_add(typed, overrides->symptom);
  }
  if (overrides->args) {
    g_ptr_array_set_size(probe->args, 0);
    if (!directives_add_args(probe, overrides->args, error))
      return FALSE;
    list_add(typed, "--args");
    g_ptr_array_add(typed, list_quote(probe->args));
  }
  for (char **setting = overrides->env; setting && *setting; setting++) {
    if (!probe_set_env(probe, *setting, error))
      return FALSE;
    list_add(typed, "--env");
    list_add(typed, *setting);
  }
  if (overrides->file) {
    if (!probe->project_dir)
      return error_set(error, "--file names a source of a project, and %s is none", probe->name);
    trial_set_text(&probe->only_file, overrides->file);
    list_add(typed, "--file");
    list_add(typed, overrides->file);
  }
  if (!apply_slowdown(probe, overrides, typed, error))
    return FALSE;
  probe->options = list_quote(typed);
  if (!probe->variants->len)
    probe_add_variant(probe, "default");
  FOR_EACH (Variant, variant, probe->variants)
    for (guint i = 0; i < probe->flags->len; i++)
      g_ptr_array_insert(variant->flags, (gint)i, g_strdup(probe->flags->pdata[i]));
  return TRUE;
}

static gboolean choose_compiler(Probe *probe, GError **error) {
  const Compiler given = probe->compiler;
  if (!probe->kind->compiled)
    return given == COMPILER_NONE || error_set(error, "a script has no compiler; remove the line");
  const gboolean ptx = probe->language == LANGUAGE_PTX;
  if (given == COMPILER_NONE)
    probe->compiler = ptx ? COMPILER_PTXAS : probe->kind->usual_compiler;
  if (probe->compiler != COMPILER_JIT && ptx != (probe->compiler == COMPILER_PTXAS))
    return error_set(error, "%s",
                     ptx ? "PTX is compiled by ptxas or jit; name one of those"
                         : "ptxas takes a .ptx file; name nvrtc, nvcc or jit");
  if (given == COMPILER_NVRTC && probe->kind->linked && !probe->compile_only)
    return error_set(error, "NVRTC cannot build a program with main; name nvcc, or add "
                            "'probe.stage: compile'");
  if (given == COMPILER_JIT && probe->compile_only)
    return error_set(error, "jit leaves compiling to the driver; remove 'probe.stage: compile'");
  // nvcc hands file names to a shell, in double quotes.
  return ptx || strcmp(probe_toolkits(probe), "nvcc") != 0 || !strpbrk(probe->file, "\"$`\\,") ||
         error_set(error, "nvcc cannot take a file name with any of \"$`\\, in it; rename it");
}

static void add_default_axis(Probe *probe) {
  const gboolean driver_only = probe->language == LANGUAGE_PTX && probe->compiler == COMPILER_JIT;
  const char *always = driver_only ? AXIS_DRIVER : AXIS_TOOLKIT;
  probe->toolkit_assumed = !probe->kind->compiled && !probe->uses->len;
  if ((probe->kind->compiled || !probe->uses->len) && !list_has(probe->uses, always))
    g_ptr_array_insert(probe->uses, 0, g_strdup(always));
}

// The message for a directive that would have no effect on this form of probe, or NULL.
static const char *misplaced(const Probe *probe, Key key) {
  const gboolean script = !probe->kind->compiled, kernel = probe->kind->launched;
  const double *limits = probe->limits;
  if (key >= KEY_PROJECT && !probe->kind->has_tree)
    return "this is for a project, which is a .sh file with 'probe.project: DIRECTORY'";
  if (key == KEY_CONTROL && probe->kind->has_tree)
    return "a project gets its control made; remove the line";
  if (key == KEY_CONTROL && !script)
    return "probe.control is for scripts, as compiled probes get theirs made; remove the line";
  if (key == KEY_STAGE && script && probe->compile_only)
    return "a script has no compile stage; remove the line";
  if (key == KEY_MUST_NOT_COMPILE && script)
    return "a script is not compiled; remove the line, and exit 1 where the compiler accepts the "
           "code";
  if (key == KEY_MUST_NOT_COMPILE && (probe->symptom || probe->wants_run))
    return "a probe that must not compile has no symptom and is never run; give the error that is "
           "wanted after 'probe.must-not-compile:'";
  if (key == KEY_LIMIT && probe->must_not_compile)
    return "a probe that must not compile has nothing to measure; remove the limit";
  if (key == KEY_REPLAY && script)
    return "a script launches its own kernels; remove the line";
  if (probe->replay && (key == KEY_LAUNCH || (key == KEY_LIMIT && limits[LIMIT_KERNEL_MS] >= 0)))
    return "a replay is launched once, as it was recorded; remove the line";
  if (key == KEY_COMPILER && probe->replay && probe->compiler == COMPILER_JIT)
    return "a replay is compiled by nvcc, nvrtc or ptxas; name one of those";
  if (key == KEY_LAUNCH && !kernel)
    return "probe.launch needs `extern \"C\" __global__ void probe(unsigned *out, const unsigned "
           "*in)` and no main; add that, or remove the line";
  if (key == KEY_LIMIT && script)
    return "a script measures its own limits; remove the line and exit 1 when one is exceeded";
  if (key == KEY_LIMIT && limits[LIMIT_KERNEL_MS] >= 0 && (!kernel || probe->compile_only))
    return "kernel-ms needs a kernel named probe that is launched; remove the limit";
  if (key == KEY_LIMIT && probe->compiler == COMPILER_JIT &&
      (limits[LIMIT_REGISTERS] >= 0 || limits[LIMIT_SPILLS] >= 0))
    return "registers and spills are counted by ptxas, which jit does not run; remove the limit";
  return NULL;
}

static gboolean check_slowdown(const Probe *probe, GError **error) {
  const SlowdownRule *rule = &probe->slowdown;
  if (rule->better != BETTER_BY_UNIT && !rule->metric)
    return error_set(error, "'better' is about a metric; give one, or leave it out");
  if (rule->percent == 0)
    return TRUE;
  if (probe->symptom)
    return error_set(error, "look for either a symptom or a slowdown, not both");
  if (probe->must_not_compile || probe->replay ||
      (probe->compiler == COMPILER_JIT && !probe->kind->launched))
    return error_set(error, "%s has nothing that can be timed; leave out slower and metric",
                     probe->name);
  return !list_has(probe->uses, AXIS_DRIVER) || probe->uses->len > 1 ||
         error_set(error, NO_SLOWDOWN_OF_DRIVERS);
}

// Flags that name the source would compile it twice, and fail to link.
static gboolean check_flags(const Probe *probe, GError **error) {
  FOR_EACH (Variant, variant, probe->variants) {
    if (probe->kind->has_tree && (variant->flags->len || probe->args->len))
      return error_set(error, "a project takes no flags or arguments; put them in its commands");
    if (probe->kind->launched && probe_runs(probe, variant) &&
        flags_have(variant->flags, FLAGS_LTO))
      return error_set(error, "link-time optimisation leaves no kernel to launch until a program "
                              "is linked; add a main, or 'probe.stage: compile'");
    FOR_EACH (char, flag, variant->flags) {
      g_autofree char *name = g_path_get_basename(flag);
      if (probe->kind->compiled && *flag != '-' &&
          (!strcmp(name, probe->file) || !strcmp(name, "nvcc")))
        return error_set(
            error, "cubisect names the compiler and the source itself; remove '%s' from the flags",
            flag);
    }
  }
  return TRUE;
}

static gboolean check_requirements(const Probe *probe, GError **error) {
  FOR_EACH (Requirement, requirement, probe->requirements) {
    const char *subject = requirement->subject;
    if (!requirement_is_of_machine(requirement) && !list_has(probe->uses, subject)) {
      g_autofree char *suggestion =
          text_suggest(subject, (const char *[]){"sm", AXIS_TOOLKIT, AXIS_DRIVER, NULL});
      return error_set(error, "'%s' is not an axis in probe.uses; %s", subject, suggestion);
    }
  }
  return TRUE;
}

// On an error, `*line` is the line at fault, or 0 for the command line.
static gboolean interpret(Probe *probe, const Overrides *overrides, int *line, GError **error) {
  int lines[KEYS] = {0};
  *line = 1;
  if (!probe->source[strspn(probe->source, " \t\n")])
    return error_set(error, "the file is empty; `cubisect new` writes a skeleton");
  if (!directives_read(probe, lines, line, error))
    return FALSE;
  *line = 0;
  if (!apply_overrides(probe, overrides, error) || !form_detect(probe, line, error))
    return FALSE;
  *line = MAX(lines[KEY_COMPILER], 1);
  if (!choose_compiler(probe, error))
    return FALSE;
  add_default_axis(probe);
  for (Key key = 0; key < KEYS; key++) {
    *line = lines[key];
    if (*line && misplaced(probe, key))
      return error_set(error, "%s", misplaced(probe, key));
  }
  *line = MAX(lines[KEY_ARGS], lines[KEY_ENV]);
  if ((probe->args->len || probe->env->len) && !probe->kind->takes_arguments)
    return error_set(error,
                     "arguments and an environment are for programs and scripts, and %s has no "
                     "main; add one, or leave them out",
                     probe->name);
  *line = MAX(lines[KEY_FLAGS], 1);
  if (!check_flags(probe, error))
    return FALSE;
  *line = MAX(lines[KEY_SLOWER], MAX(lines[KEY_METRIC], lines[KEY_BETTER]));
  if (!check_slowdown(probe, error))
    return FALSE;
  *line = lines[KEY_REQUIRES];
  return check_requirements(probe, error);
}

Probe *probe_load(const char *path, const Overrides *overrides, GError **error) {
  g_autoptr(Probe) probe = probe_new();
  g_autofree char *shown = NULL;
  if (!locate(probe, path, &shown, error))
    return NULL;
  g_autofree char *text = files_read_text(shown, error);
  if (!text)
    return NULL;
  probe->source = g_utf8_make_valid(text, -1);
  int line = 0;
  if (!interpret(probe, overrides ? overrides : &(Overrides){0}, &line, error)) {
    if (line)
      g_prefix_error(error, "%s:%d: ", shown, line);
    return NULL;
  }
  return (probe->kind->has_tree ? project_gather : source_gather)(probe, error)
             ? g_steal_pointer(&probe)
             : NULL;
}

Probe *probe_load_with_options(const char *path, const char *options, GError **error) {
  g_autoptr(Overrides) overrides = overrides_read(options);
  return probe_load(path, overrides, error);
}
