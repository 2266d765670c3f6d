#include "probe/probe.h"

enum { DEFAULT_BLOCK = 32 };

const char *const compiler_names[] = {"nvrtc", "nvcc", "ptxas", "jit", "none", NULL};
const char *const limit_names[] = {"registers", "spills", "compile-seconds", "kernel-ms", NULL};

static void variant_free(Variant *variant) {
  g_ptr_array_unref(variant->flags);
  FREE_ALL(variant->name, variant);
}

Probe *probe_new(void) {
  return STRUCT_NEW(Probe, .files = list_new(), .tags = list_new(), .stamps = list_new(),
                    .named_files = list_new(), .compiler = COMPILER_NONE, .flags = list_new(),
                    .args = list_new(), .env = list_new(), .variants = LIST_OF(variant_free),
                    .requirements = LIST_OF(requirement_free), .uses = list_new(),
                    .shape = {.grid = {1, 1, 1}, .block = {DEFAULT_BLOCK, 1, 1}},
                    .limits = {-1, -1, -1, -1}, .trials = 1);
}

void probe_free(Probe *probe) {
  if (!probe)
    return;
  project_tree_free(probe->project);
  UNREF_LISTS(probe->tags, probe->named_files, probe->files, probe->stamps, probe->flags,
              probe->variants, probe->requirements, probe->uses, probe->args, probe->env);
  FREE_ALL(probe->workaround, probe->only_file, probe->slowdown.metric, probe->name, probe->path,
           probe->dir, probe->file, probe->source, probe->content, probe->content_of_code,
           probe->options, probe->title, probe->link, probe->symptom, probe->control,
           probe->diagnostic, probe->replay, probe->project_dir, probe->build, probe);
}

Variant *probe_add_variant(Probe *probe, const char *name) {
  Variant *variant = STRUCT_NEW(Variant, .name = g_strdup(name), .flags = list_new());
  g_ptr_array_add(probe->variants, variant);
  return variant;
}

gboolean probe_set_env(Probe *probe, const char *setting, GError **error) {
  g_autofree char *start = text_capture("\\A[A-Za-z_][A-Za-z0-9_]*=", setting, 0);
  if (!start || !g_utf8_validate(setting, -1, NULL))
    return error_set(error, "cannot read '%s'; write it like CUDA_LAUNCH_BLOCKING=1", setting);
  if (text_matches("^(CUBISECT_\\w+_(VERSION|PREFIX)|CUDA_HOME|CUDAHOSTCXX|NVCC_CCBIN|"
                   "CUDA_VISIBLE_DEVICES|CUDA_DEVICE_ORDER)=",
                   start))
    return error_set(error, "cubisect chooses the versions and the GPU itself; remove '%s'",
                     setting);
  REMOVE_IF(char, each, probe->env, g_str_has_prefix(each, start));
  list_add(probe->env, setting);
  return TRUE;
}

gboolean overrides_given(const Overrides *overrides) {
  return overrides &&
         (overrides->flags || overrides->symptom || overrides->args || overrides->env ||
          overrides->slower || overrides->metric || overrides->better || overrides->file);
}

Overrides *overrides_read(const char *options) {
  g_auto(GStrv) words = NULL;
  g_shell_parse_argv(options, NULL, &words, NULL); // no options give no words
  Overrides *overrides = g_new0(Overrides, 1);
  GPtrArray *env = g_ptr_array_new();
  for (char **word = words; word && word[0] && word[1]; word += 2) {
    if (!strcmp(word[0], "--flags"))
      overrides->flags = g_strdup(word[1]);
    else if (!strcmp(word[0], "--symptom"))
      overrides->symptom = g_strdup(word[1]);
    else if (!strcmp(word[0], "--args"))
      overrides->args = g_strdup(word[1]);
    else if (!strcmp(word[0], "--slower"))
      overrides->slower = g_strdup(word[1]);
    else if (!strcmp(word[0], "--metric"))
      overrides->metric = g_strdup(word[1]);
    else if (!strcmp(word[0], "--better"))
      overrides->better = g_strdup(word[1]);
    else if (!strcmp(word[0], "--file"))
      overrides->file = g_strdup(word[1]);
    else if (!strcmp(word[0], "--env"))
      g_ptr_array_add(env, g_strdup(word[1]));
  }
  g_ptr_array_add(env, NULL);
  overrides->env = (char **)g_ptr_array_free(env, FALSE);
  return overrides;
}

void overrides_free(Overrides *overrides) {
  if (!overrides)
    return;
  g_strfreev(overrides->env);
  FREE_ALL((char *)overrides->flags, (char *)overrides->symptom, (char *)overrides->args,
           (char *)overrides->slower, (char *)overrides->metric, (char *)overrides->better,
           (char *)overrides->file, overrides);
}

gboolean probe_runs(const Probe *probe, const Variant *variant) {
  return probe->compiler == COMPILER_JIT || probe->kind->runs(probe, variant);
}

gboolean probe_declares_gpu(const Probe *probe) {
  gboolean declares = probe->requires_gpu || list_has(probe->uses, AXIS_DRIVER);
  FOR_EACH (Requirement, requirement, probe->requirements)
    declares |= requirement_is_of_machine(requirement);
  return declares;
}

gboolean probe_needs_gpu(const Probe *probe, const Variant *variant) {
  return probe_runs(probe, variant) && (probe->kind->uses_gpu(probe) || probe_declares_gpu(probe));
}

const char *probe_toolkits(const Probe *probe) {
  const gboolean jit_kernel = probe->compiler == COMPILER_JIT && probe->kind->launched;
  return probe->compiler == COMPILER_NVRTC || jit_kernel || probe->on_nvrtc ? "nvrtc" : "nvcc";
}

gboolean probe_mentions(const Probe *probe, const char *pattern) {
  g_autoptr(GPtrArray) paths = list_copy(probe->named_files);
  for (guint i = 1; i < probe->files->len; i++)
    g_ptr_array_add(paths, g_canonicalize_filename(probe->files->pdata[i], probe->dir));
  gboolean found = text_matches(pattern, probe->source);
  for (guint i = 0; i < paths->len && !found; i++) {
    g_autofree char *text = files_read(paths->pdata[i], 1, &(gsize){0}, NULL);
    found = text && text_matches(pattern, text);
  }
  return found;
}

gboolean probe_unchanged(const Probe *probe) {
  for (guint i = 0; i < probe->files->len; i++) {
    g_autofree char *path = g_canonicalize_filename(probe->files->pdata[i], probe->dir);
    g_autofree char *stamp = files_stamp(path);
    if (strcmp(stamp, probe->stamps->pdata[i]) != 0)
      return FALSE;
  }
  return TRUE;
}

gboolean probe_meets_driver(const Probe *probe, const Variant *variant) {
  return probe_needs_gpu(probe, variant) || (!probe->kind->compiled && probe_runs(probe, variant));
}

Row *probe_row_new(const Probe *probe, const Variant *variant) {
  return STRUCT_NEW(Row, .probe = g_strdup(probe->name), .variant = g_strdup(variant->name),
                    .content = g_strdup(probe->content), .options = g_strdup(probe->options),
                    .title = g_strdup(probe->title ? probe->title : ""),
                    .link = g_strdup(probe->link ? probe->link : ""), .path = g_strdup(probe->path),
                    .source = g_strdup(probe->source), .toolkits = g_strdup(probe_toolkits(probe)),
                    .axes = list_join(probe->uses, " "), .tags = list_join(probe->tags, " "),
                    .workaround = g_strdup(probe->workaround ? probe->workaround : ""),
                    .has_symptom = probe->symptom != NULL);
}
