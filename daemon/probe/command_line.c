#include "probe/command_line.h"

#include "probe/flags.h"

#define ASSIGNMENT "^[A-Za-z_]\\w*="
#define PROMPT "^([$%>]|\\S+@\\S+[$#]|\\(\\S+\\)|time|s?ccache)$"
#define OUR_COMPILER "(^!?|[/\\\\])(nvcc|ptxas)(\\.exe)?$"
#define OTHER_COMPILER "(^|/)(g\\+\\+|gcc|c\\+\\+|cc|clang(\\+\\+)?|nvc\\+\\+)(-\\d+)?$"
#define RUN "-run --run"
#define RUN_ARGUMENTS "-run-args --run-args"

// Web pages put non-breaking spaces between words. A continued line that was pasted as one line
// leaves a space at the start of a word.
static GPtrArray *separate(const GPtrArray *words) {
  GPtrArray *separated = list_new();
  FOR_EACH (char, word, words) {
    g_auto(GStrv) parts = g_regex_split(text_regex(FLAGS_ODD_SPACE "+|\\A (?=[-&]|\\z)"), word, 0);
    if (!*word)
      list_add(separated, word);
    for (char **part = parts; *part; part++)
      if (**part)
        list_add(separated, *part);
  }
  return separated;
}

// The words of each command, where "&&" or ";" ends one.
static GPtrArray *split_commands(const GPtrArray *words, guint start) {
  GPtrArray *commands = LIST_OF(g_ptr_array_unref);
  GPtrArray *command = NULL;
  for (guint i = start; i < words->len; i++) {
    const char *word = words->pdata[i];
    // The break between two pasted lines is gone by now, but a prompt or a ./program shows it.
    const gboolean separator = text_matches("^(&&|;|\\$)$", word);
    const gboolean starts_program = commands->len == 1 && command &&
                                    text_matches("^\\./[\\w-]+(\\.out|\\.exe)?$", word) &&
                                    !flags_wants_value(words->pdata[i - 1]);
    if (separator || starts_program)
      command = NULL;
    if (separator || !strcmp(word, "2>&1"))
      continue;
    if (!command) {
      command = list_new();
      g_ptr_array_add(commands, command);
    }
    const gboolean ends = g_str_has_suffix(word, ";");
    g_ptr_array_add(command, g_strndup(word, strlen(word) - (ends ? 1 : 0)));
    if (ends)
      command = NULL;
  }
  return commands;
}

// cubisect names the source. If it was saved under another name, the command still has the old one:
// that of the source which is not here, or else the first.
static void remove_source(const Probe *probe, GPtrArray *flags) {
  int first = -1, missing = -1;
  for (guint i = 0; i < flags->len; i++) {
    g_autofree char *path = g_canonicalize_filename(flags->pdata[i], probe->dir);
    g_autofree char *name = g_path_get_basename(path);
    if (!flags_is_input(flags, i) || g_str_has_suffix(name, ".o"))
      continue;
    if (!strcmp(name, probe->file)) {
      g_ptr_array_remove_index(flags, i);
      return;
    }
    if (first < 0)
      first = (int)i;
    if (missing < 0 && !files_is_file(path))
      missing = (int)i;
  }
  if (first >= 0)
    g_ptr_array_remove_index(flags, (guint)(missing >= 0 ? missing : first));
}

// The reporter's toolkit would take the place of the one under test.
static void remove_toolkit_dirs(GPtrArray *flags) {
  g_autoptr(GPtrArray) groups = flags_groups(flags);
  g_ptr_array_set_size(flags, 0);
  FOR_EACH (GPtrArray, group, groups) {
    g_autoptr(GPtrArray) dirs = flags_values(group, FLAGS_DIRECTORY);
    if (!dirs->len ||
        !text_matches("^(/(usr/local|opt)/cuda[\\d.-]*|\\$[{(]?CUDA_(HOME|PATH|ROOT)[})]?)"
                      "(/targets/[^/]+)?/(include|lib|lib64)(/cccl|/stubs)?/?$",
                      dirs->pdata[0]))
      list_extend(flags, group);
  }
}

static gboolean check_needs_no_shell(const GPtrArray *words, GError **error) {
  FOR_EACH (char, word, words)
    if (text_matches("^(\\d?[<>]|&>|\\|)|\\$(?!ORIGIN)[({A-Za-z_]|`", word))
      return error_set(error,
                       "'%s' needs a shell; write out what it stands for, or put the commands in "
                       "a .sh probe",
                       word);
  return TRUE;
}

// Whether `word` starts the program that was built as `output`, which is NULL if no -o named it.
static gboolean is_built_program(const char *word, const char *output) {
  if (!output)
    return g_str_has_prefix(word, "./");
  g_autofree char *started = g_path_get_basename(word);
  g_autofree char *built = g_path_get_basename(output);
  return !strcmp(started, built);
}

static gboolean read_run(Probe *probe, const GPtrArray *words, const char *output, GError **error) {
  guint at = 0;
  for (; at < words->len && text_matches(ASSIGNMENT "|^time$", words->pdata[at]); at++)
    if (strchr(words->pdata[at], '=') && !probe_set_env(probe, words->pdata[at], error))
      return FALSE;
  if (at == words->len || !is_built_program(words->pdata[at], output))
    return error_set(error,
                     "the command line goes on to '%s', not to the program that it built; end it "
                     "there, or put the commands in a .sh probe",
                     (char *)words->pdata[MIN(at, words->len - 1)]);
  probe->wants_run = TRUE;
  if (at + 1 < words->len)
    g_ptr_array_set_size(probe->args, 0);
  for (at++; at < words->len; at++)
    list_add(probe->args, words->pdata[at]);
  return check_needs_no_shell(probe->args, error);
}

static gboolean read_command(Probe *probe, GPtrArray *flags, const GPtrArray *words, guint start,
                             GError **error) {
  g_autoptr(GPtrArray) commands = split_commands(words, start);
  GPtrArray *compile = commands->pdata[0];
  const gboolean nvcc = text_matches("nvcc(\\.exe)?$", compile->pdata[0]);
  if (nvcc == (probe->language == LANGUAGE_PTX) || (nvcc && probe->compiler == COMPILER_NVRTC))
    return error_set(error, "this probe is not compiled by %s; give only its flags",
                     nvcc ? "nvcc" : "ptxas");
  if (commands->len > 2)
    return error_set(error,
                     "a probe is one compile and one run; put these commands in a .sh probe");
  if (nvcc && probe->compiler == COMPILER_NONE)
    probe->compiler = COMPILER_NVCC;
  g_ptr_array_remove_index(compile, 0);
  g_autoptr(GPtrArray) outputs = flags_values(compile, "-o --output-file");
  const char *output = outputs->len ? outputs->pdata[0] : NULL;
  flags_remove(compile, FLAGS_OUTPUT);
  remove_source(probe, compile);
  remove_toolkit_dirs(compile);
  list_extend(flags, compile);
  return check_needs_no_shell(compile, error) &&
         (commands->len == 1 || read_run(probe, commands->pdata[1], output, error));
}

// With -run, nvcc would run the program as a part of compiling it, where no GPU is set aside.
static void take_run_flags(Probe *probe, GPtrArray *flags) {
  g_autoptr(GPtrArray) values = flags_values(flags, RUN_ARGUMENTS);
  FOR_EACH (char, value, values) {
    g_autoptr(GPtrArray) args = list_split(value, ", ");
    list_extend(probe->args, args);
  }
  probe->wants_run |= flags_have(flags, RUN);
  flags_remove(flags, RUN " " RUN_ARGUMENTS);
}

static gboolean compiles_nothing(const GPtrArray *flags) {
  g_autoptr(GPtrArray) groups = flags_groups(flags);
  FOR_EACH (GPtrArray, group, groups)
    if (flags_group_is(group, "-V --version -h --help -dryrun --dryrun"))
      return TRUE;
  return FALSE;
}

static gboolean check_typing(const GPtrArray *words, GError **error) {
  FOR_EACH (char, word, words) {
    if (text_matches("^[\\x{2010}-\\x{2015}\\x{2212}]", word))
      return error_set(error, "'%s' starts with a typographic dash; type a plain '-'", word);
    if (text_matches("(^|=)[\\x{2018}\\x{201C}]", word))
      return error_set(error, "'%s' has a typographic quote; type a plain one", word);
  }
  return TRUE;
}

static gboolean read_compiler_flags(Probe *probe, GPtrArray *flags, const GPtrArray *words,
                                    GError **error) {
  guint start = 0;
  while (start < words->len && text_matches(PROMPT, words->pdata[start]))
    start++;
  const char *first = start < words->len ? words->pdata[start] : "";
  if (*first != '-' && text_matches(OUR_COMPILER, first))
    return read_command(probe, flags, words, start, error);
  if (*first != '-' && text_matches(OTHER_COMPILER "|" ASSIGNMENT, first))
    return error_set(
        error, "'%s' is neither a flag nor nvcc; remove it, or put the command in a .sh probe",
        first);
  FOR_EACH (char, word, words)
    if (text_matches("^(-o|--output-file)(=|$)", word))
      return error_set(error, "cubisect names the output itself; remove '%s' and its value", word);
  list_extend(flags, words);
  return TRUE;
}

gboolean command_line_read(Probe *probe, GPtrArray *flags, const GPtrArray *words, GError **error) {
  g_autoptr(GPtrArray) separated = separate(words);
  if (probe->language == LANGUAGE_PYTHON || probe->language == LANGUAGE_SHELL) {
    list_extend(flags, separated);
    return check_typing(separated, error);
  }
  // Quotes around the whole line would make one flag of it, which -D would even accept.
  if (separated->len == 1 && text_matches("^(-\\S+|nvcc.*) -[-A-Za-z]", separated->pdata[0]) &&
      !text_matches("^(-X\\w+|--[\\w-]+-options)=", separated->pdata[0])) {
    g_autofree char *line = g_ptr_array_steal_index(separated, 0);
    if (!flags_split(separated, line, "flags", error))
      return FALSE;
  }
  g_autoptr(GPtrArray) own = list_new();
  if (!check_typing(separated, error) || !read_compiler_flags(probe, own, separated, error))
    return FALSE;
  if (compiles_nothing(own))
    return error_set(error, "with --version, --help or --dryrun nothing is compiled; remove it");
  // nvcc knows only the C++ standards.
  for (guint i = 0; i < own->len && !g_strcmp0(probe->host_language, "c"); i++)
    if (!i || !flags_wants_value(own->pdata[i - 1]))
      text_edit((char **)&own->pdata[i], "^--?std=((c|gnu)\\d\\w)$", "-Xcompiler=-std=\\1");
  take_run_flags(probe, own);
  // They write into a build tree that is not here, or into the probe's own folder.
  flags_remove(own, FLAGS_DEPENDENCY_FILE);
  list_extend(flags, own);
  return TRUE;
}
