#include "explain/repro_script.h"

#include "base/assets.h"
#include "catalog/axis.h"
#include "catalog/releases.h"
#include "probe/flags.h"
#include "probe/project.h"
#include "probe/source.h"

// Marks a shell variable inside a word, so that it is still expanded once the word is quoted.
#define VARIABLE(name) "\001" name "\002"

static void add_file(GString *script, const char *name, const char *text) {
  g_autoptr(CopiedFile) file = copied_file_new(name, text, strlen(text));
  repro_files_add_to_script(script, file);
}

static void add_command(GString *script, const GPtrArray *argv) {
  g_autofree char *line = list_quote(argv);
  text_edit(&line, "\001(\\w+)\002", "'\"$\\1\"'");
  text_edit(&line, "(?<= |^)'([\\w=,./+-]*)'(\"\\$\\w+\")'([\\w=,./+-]*)'(?= |$)", "\\1\\2\\3");
  g_string_append_printf(script, "%s\n", line);
}

static char *variable_for(const char *axis) {
  return g_strdelimit(g_ascii_strup(axis, -1), "-.", '_');
}

// Installs for the other axes, whose paths are variables that the reader has to set.
static GPtrArray *other_axes(GString *script, const Home *home, const Question *question) {
  GPtrArray *others = LIST_OF(install_free);
  g_autoptr(json_t) versions = json_deep_copy(question->conditions);
  json_object_set_new(versions, question->axis, json_text(question->bad.version));
  FOR_MEMBER (axis, version, versions) {
    const char *list = axis_version_list(axis, LIST_NVCC);
    if (!catalog_is_named(home, list) && axis_part(home, list) != PART_LIBRARY)
      continue;
    g_autofree char *name = variable_for(axis);
    g_string_append_printf(script, ": \"${%s_HOME:?set it to the directory of %s %s}\"\n", name,
                           axis, json_string_value(version));
    if (!question->probe->kind->compiled)
      g_string_append_printf(
          script,
          "export CUBISECT_%s_VERSION=%s CUBISECT_%s_PREFIX=\"$%s_HOME\"\n"
          "export PATH=\"$%s_HOME/bin:$PATH\" PYTHONPATH=\"$%s_HOME:${PYTHONPATH-}\"\n",
          name, json_string_value(version), name, name, name, name);
    const char *named = config_get(home->config, axis, "include");
    g_autoptr(GPtrArray) dirs = list_split(named ? named : "include", " \t");
    Install *install = install_new("");
    FOR_EACH (char, dir, dirs)
      list_addf(install->includes, VARIABLE("%s_HOME") "/%s", name, dir);
    list_addf(install->libraries, VARIABLE("%s_HOME") "/lib", name);
    g_ptr_array_add(others, install);
  }
  return others;
}

// A toolkit from NVIDIA, conda or pip keeps its files in different places, so the script
// searches for them.
static Install *toolkit_from_variables(GString *script, const Probe *probe, const char *version) {
  const gboolean nvrtc = build_spec_uses_nvrtc(probe);
  Install *toolkit = install_new("");
  // NVRTC before 12.9 rejects the flag that turns its cache off, and one compile has no use for it.
  toolkit->version = g_strdup("0");
  toolkit->compiler = g_strdup(nvrtc ? VARIABLE("nvrtc") : VARIABLE("CUDA_HOME") "/bin/nvcc");
  toolkit->ptxas = g_strdup(VARIABLE("CUDA_HOME") "/bin/ptxas");
  g_string_append_printf(script, ": \"${CUDA_HOME:?set it to a toolkit with %s %s}\"\n",
                         probe_toolkits(probe), version);
  if (nvrtc || probe->kind->linked)
    g_string_append(
        script,
        "found() { find -L \"$CUDA_HOME\" -name \"$1\" ! -path '*/stubs/*' | head -n 1; }\n");
  if (nvrtc) {
    g_string_append(script, "nvrtc=$(found 'libnvrtc.so.*') lib=$(dirname \"$nvrtc\") "
                            "include=$(dirname \"$(found cuda_fp16.h)\")\n");
    list_add(toolkit->includes, VARIABLE("include"));
    list_add(toolkit->includes, VARIABLE("include") "/cccl");
  } else if (probe->kind->linked) {
    g_string_append(script, "lib=$(dirname \"$(found libcudart_static.a)\")\n");
    list_add(toolkit->libraries, VARIABLE("lib"));
  }
  if (nvrtc || probe->kind->linked)
    g_string_append(script,
                    "export LD_LIBRARY_PATH=\"$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n");
  return toolkit;
}

static void add_helper(GString *script, const char *name) {
  g_autofree char *asset = g_strdup_printf("daemon/explain/data/%s.c", name);
  add_file(script, strrchr(asset, '/') + 1, asset_text(asset));
  g_string_append_printf(script, "cc -std=c99 -o %s %s.c -ldl\n", name, name);
}

// As in a trial, PTX declares no newer a version than the ptxas knows.
static void add_ptx_version(GString *script, const Probe *probe) {
  g_autofree char *version = source_ptx_setting(probe, ".version");
  g_autofree char *file = g_shell_quote(probe->file);
  g_string_append_printf(
      script,
      "echo '.version %s' > only-version\n"
      "known=$(\"$CUDA_HOME\"/bin/ptxas only-version 2>&1 | sed -n \"s/.*current version is "
      "'\\(.*\\)'.*/\\1/p\")\n"
      "[ -z \"$known\" ] || sed -i \"s/^\\s*\\.version\\s*[0-9.]*/.version $known/\" ./%s\n",
      version ? version : "", file);
}

static void add_compile(GString *script, const BuildSpec *spec) {
  g_autoptr(Command) command = build_spec_command(spec, FALSE, ".");
  g_autoptr(GPtrArray) argv = list_new();
  FOR_EACH (char, word, command->argv) {
    g_autofree char *own = text_replace(word, BUILD_WORK "/probe.ptx", spec->probe->file);
    g_ptr_array_add(argv, text_replace(own, BUILD_WORK, "."));
  }
  if (spec->probe->language == LANGUAGE_PTX)
    add_ptx_version(script, spec->probe);
  if (build_spec_uses_nvrtc(spec->probe)) {
    add_helper(script, "nvrtc");
    g_ptr_array_remove_index(argv, 0);
    trial_set_text((char **)argv->pdata, "./nvrtc");
  }
  if (spec->probe->kind->linked && build_spec_calls_driver(spec->probe) &&
      probe_runs(spec->probe, spec->variant))
    list_add(argv, "-lcuda");
  add_command(script, argv);
}

// As in a trial, the probe's search paths go after those of the versions under test.
static void add_variables(GString *script, const Probe *probe) {
  FOR_EACH (char, setting, probe->env) {
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    g_autofree char *value = g_shell_quote(parts[1]);
    if (text_matches("^(PATH|PYTHONPATH|LD_LIBRARY_PATH)$", parts[0]))
      g_string_append_printf(script, "export %s=\"${%s:+$%s:}\"%s\n", parts[0], parts[0], parts[0],
                             value);
    else
      g_string_append_printf(script, "export %s=%s\n", parts[0], value);
  }
}

static void add_replay(GString *script, const Probe *probe, GPtrArray *argv) {
  for (const Asset *asset = assets; asset->path; asset++)
    if (g_str_has_prefix(asset->path, "daemon/replay/"))
      add_file(script, asset->path + strlen("daemon/"), asset->text);
  add_file(script, "run-replay.c", asset_text("daemon/explain/data/replay.c"));
  g_string_append(script, "cc -O1 -I. -o run-replay run-replay.c replay/*.c -ldl -lm\n");
  list_add(argv, "./run-replay");
  list_add(argv, BUILD_OUTPUT);
  list_add(argv, probe->replay);
}

static void add_run(GString *script, const Probe *probe, const Variant *variant,
                    gboolean compiled) {
  g_autoptr(GPtrArray) argv = list_new();
  if (probe->kind->job == JOB_SCRIPT) {
    list_add(argv, probe->language == LANGUAGE_PYTHON ? "python3" : "bash");
    g_autoptr(GPtrArray) runner = list_split(probe->is_pytest_file ? PROBE_PYTEST : "", " ");
    list_extend(argv, runner);
    list_add(argv, probe->file);
    list_extend(argv, variant->flags);
  } else if (probe->kind->job == JOB_PROGRAM) {
    list_add(argv, "./" BUILD_OUTPUT);
  } else if (probe->replay) {
    add_replay(script, probe, argv);
  } else {
    add_helper(script, "launch");
    list_add(argv, "./launch");
    list_add(argv, compiled ? BUILD_OUTPUT : probe->file);
    const guint *grid = probe->shape.grid, *block = probe->shape.block;
    const guint launch[] = {
        grid[0], grid[1], grid[2], block[0], block[1], block[2], probe->shape.shared};
    for (size_t i = 0; probe->kind->launched && i < G_N_ELEMENTS(launch); i++)
      list_addf(argv, "%u", launch[i]);
  }
  if (probe->kind->takes_arguments) {
    list_extend(argv, probe->args);
    add_variables(script, probe);
  }
  add_command(script, argv);
}

// Each command has a shell of its own, as in a trial.
static void add_project(GString *script, const Question *question) {
  const Probe *probe = question->probe;
  g_autofree char *test =
      question->answer->verdict->stage == STAGE_RUN ? project_command(probe) : NULL;
  const char *const commands[] = {probe->build, test};

  add_variables(script, probe);
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_autofree char *relative =
        commands[i] ? text_replace(commands[i], probe->project->root, ".") : NULL;
    g_autofree char *quoted = relative ? g_shell_quote(relative) : NULL;
    if (quoted)
      g_string_append_printf(script, "bash -c %s\n", quoted);
  }
}

char *repro_script_write(const Home *home, const Question *question, const json_t *conditions,
                         const ReproFiles *files) {
  const Probe *probe = question->probe;
  const Variant variant = {question->bad.variant->name, files->flags};
  GString *script = g_string_new("set -e\n");
  const char *version = !strcmp(question->axis, AXIS_TOOLKIT)
                            ? question->bad.version
                            : json_get_text(conditions, AXIS_TOOLKIT);
  g_autoptr(Install) toolkit = *version ? toolkit_from_variables(script, probe, version) : NULL;
  g_autoptr(GPtrArray) others = other_axes(script, home, question);
  repro_files_write(script, files);
  const gboolean compiled = toolkit && probe->kind->compiled;
  const char *tried = !strcmp(question->axis, AXIS_ARCH) ? question->bad.version
                                                         : json_get_text(conditions, "arch");
  // A project may have chosen its own targets, and then the probe that was made of it has the usual
  // one.
  g_autofree char *arch =
      *tried ? g_strdup(tried) : build_spec_arch(probe, &variant, question->arch);
  if (compiled)
    add_compile(script, &(BuildSpec){.probe = probe,
                                     .variant = &variant,
                                     .toolkit = toolkit,
                                     .others = others,
                                     .arch = arch,
                                     .host = &(HostCompiler){.path = "g++"}});
  else if (toolkit)
    g_string_append_printf(script,
                           "export PATH=\"$CUDA_HOME/bin:$PATH\" "
                           "CUBISECT_TOOLKIT_PREFIX=\"$CUDA_HOME\" CUBISECT_TOOLKIT_VERSION=%s\n",
                           version);
  if (probe->kind->has_tree)
    add_project(script, question);
  else if (question->answer->verdict->stage == STAGE_RUN &&
           probe_runs(probe, question->bad.variant))
    add_run(script, probe, question->bad.variant, compiled);
  return g_string_free(script, FALSE);
}
