#include "probe/flags.h"

gboolean flags_split(GPtrArray *words, const char *text, const char *what, GError **error) {
  if (!text[strspn(text, " \t\n")])
    return TRUE;
  if (!g_utf8_validate(text, -1, NULL) || strstr(text, "\xef\xbf\xbd"))
    return error_set(error, "the %s are not UTF-8; save the file as UTF-8", what);
  g_auto(GStrv) split = NULL;
  if (!g_shell_parse_argv(text, NULL, &split, NULL))
    return error_set(error, "the %s have a quote that is not closed; close or remove it", what);
  for (char **word = split; *word; word++)
    list_add(words, *word);
  return TRUE;
}

// The text after `name` and any "=", or NULL if `flag` is another flag.
static const char *after_name(const char *flag, const char *name) {
  if (!g_str_has_prefix(flag, name))
    return NULL;
  const char *rest = flag + strlen(name);
  if (*rest == '=')
    return rest + 1;
  return !*rest || !strcmp(name, "-I") || !strcmp(name, "-L") ? rest : NULL;
}

GPtrArray *flags_values(const GPtrArray *flags, const char *names) {
  GPtrArray *values = list_new();
  g_autoptr(GPtrArray) wanted = list_split(names, " ");
  for (guint i = 0; i < flags->len; i++) {
    FOR_EACH (char, name, wanted) {
      const char *rest = after_name(flags->pdata[i], name);
      if (rest)
        list_add(values, *rest || i + 1 == flags->len ? rest : flags->pdata[i + 1]);
    }
  }
  return values;
}

gboolean flags_have(const GPtrArray *flags, const char *names) {
  g_autoptr(GPtrArray) values = flags_values(flags, names);
  return values->len > 0;
}

gboolean flags_stop_early(const GPtrArray *flags) { return flags_have(flags, FLAGS_PHASE); }

char *flags_arch(const GPtrArray *flags) {
  g_autoptr(GPtrArray) plain = flags_values(flags, FLAGS_ARCH);
  if (plain->len)
    return g_strdup(plain->pdata[plain->len - 1]);
  g_autoptr(GPtrArray) generated = flags_values(flags, "-gencode --generate-code");
  g_autofree char *all = list_join(generated, " ");
  g_autoptr(GPtrArray) real = text_capture_all("\\b(sm_\\w+)", all);
  g_autoptr(GPtrArray) virtual = text_capture_all("arch=(\\w+)", all);
  return generated->len ? list_join(real->len ? real : virtual, ",") : NULL;
}

gboolean flags_wants_value(const char *flag) {
  return text_matches("^(-[DILo]|-X\\w+|-MT|-MF|-(include|isystem|odir|ccbin|keep-dir|-?run-args)|"
                      "--[\\w-]+-(options|path|bindir)|--(pre|system)-include|--keep-dir|"
                      "--output-(file|directory)|--dependency-(target-name|output))$",
                      flag) &&
         !g_str_has_prefix(flag, "--forward");
}

gboolean flags_is_input(const GPtrArray *flags, guint index) {
  return text_matches("^[^-].*\\.(cu|c|cc|cpp|cxx|o|ptx)$", flags->pdata[index]) &&
         !(index && flags_wants_value(flags->pdata[index - 1]));
}

static gboolean takes_next(const GPtrArray *flags, guint index) {
  const char *flag = flags->pdata[index];
  if (index + 1 == flags->len || *flag != '-' || strchr(flag, '=') ||
      text_matches("^(-M(M?D?|P)|--?run|--generate-[\\w-]*dependenc[\\w-]+|-[IL].+)$", flag))
    return FALSE;
  return flags_wants_value(flag) ||
         (*(char *)flags->pdata[index + 1] != '-' && !flags_is_input(flags, index + 1));
}

GPtrArray *flags_groups(const GPtrArray *flags) {
  GPtrArray *groups = LIST_OF(g_ptr_array_unref);
  for (guint i = 0; i < flags->len; i++) {
    GPtrArray *group = list_new();
    list_add(group, flags->pdata[i]);
    if (takes_next(flags, i))
      list_add(group, flags->pdata[++i]);
    g_ptr_array_add(groups, group);
  }
  return groups;
}

gboolean flags_group_is(const GPtrArray *group, const char *names) {
  const GPtrArray option = {.pdata = group->pdata, .len = 1};
  return flags_have(&option, names);
}

void flags_remove(GPtrArray *flags, const char *names) {
  g_autoptr(GPtrArray) groups = flags_groups(flags);
  g_ptr_array_set_size(flags, 0);
  FOR_EACH (GPtrArray, group, groups)
    if (!flags_group_is(group, names))
      list_extend(flags, group);
}

GPtrArray *flags_expand_files(const GPtrArray *flags, const char *dir, GError **error) {
  g_autoptr(GPtrArray) expanded = list_new();
  for (guint i = 0; i < flags->len; i++) {
    const char *flag = flags->pdata[i];
    g_autofree char *name = text_capture("^(?:@|(?:-optf|--options-file)=)(.+)", flag, 1);
    if (text_matches("^(-optf|--options-file)$", flag) && i + 1 < flags->len)
      name = g_strdup(flags->pdata[++i]);
    g_autofree char *path = name ? g_canonicalize_filename(name, dir) : NULL;
    g_autofree char *text = path ? files_read_text(path, error) : NULL;
    if (path && (!text || !flags_split(expanded, text, "flags", error)))
      return NULL;
    if (!path)
      list_add(expanded, flag);
  }
  return g_steal_pointer(&expanded);
}

gboolean flags_is_toolkit_dir(const char *dir) {
  g_autofree char *mark =
      files_first(dir, g_str_has_suffix(dir, "/cccl") ? "../cuda_runtime.h"
                                                      : "cuda_runtime.h libcudart_static.a");
  return mark != NULL;
}
