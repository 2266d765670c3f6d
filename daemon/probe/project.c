#include "probe/project.h"

#include "base/digest.h"
#include "model/command_output.h"

// A directive's value is one line, without spaces at its ends.
static char *on_one_line(const char *command) {
  g_autofree char *plain = g_strstrip(text_normalise(command, strlen(command)));
  if (!strchr(plain, '\n'))
    return g_steal_pointer(&plain);
  text_edit(&plain, "[\\\\']", "\\\\\\0");
  text_edit(&plain, "\\n", "\\\\n");
  return g_strconcat("eval $'", plain, "'", NULL);
}

// One word with spaces in it is a line for the shell, as in -- 'make && ./test'.
static char *command_line(const ProjectWords *words) {
  char *const *command = words->command;
  if (!command[1] && strpbrk(*command, " \n") && !files_is_file(*command))
    return g_strdup(*command);
  g_autoptr(GPtrArray) all = list_new();
  for (; *command; command++)
    list_add(all, *command);
  return list_quote(all);
}

char *project_text(const ProjectWords *words) {
  GString *text = g_string_new("");
  g_autofree char *quoted = words->below ? g_shell_quote(words->below) : NULL;
  g_autofree char *enter =
      quoted ? g_strconcat("cd ", quoted, " || exit 125; ", NULL) : g_strdup("");
  g_string_append_printf(text, "# probe.project: %s\n", words->root);
  if (words->in_shell)
    g_string_append(text, "# probe.shell-environment: yes\n");
  g_autofree char *build = words->build ? on_one_line(words->build) : NULL;
  if (build && *build)
    g_string_append_printf(text, "# probe.build: %s%s\n", enter, build);
  if (words->timeout)
    g_string_append_printf(text, "# probe.timeout: %s\n", words->timeout);
  const Overrides given = words->overrides ? *words->overrides : (Overrides){0};
  const char *const lines[][2] = {{"symptom", given.symptom},
                                  {"slower", given.slower},
                                  {"metric", given.metric},
                                  {"better", given.better}};
  for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
    if (lines[i][1])
      g_string_append_printf(text, "# probe.%s: %s\n", lines[i][0], lines[i][1]);
  for (char **setting = given.env; setting && *setting; setting++) {
    g_autofree char *word = g_shell_quote(*setting);
    g_string_append_printf(text, "# probe.env: %s\n", word);
  }
  g_autofree char *line = words->command && *words->command ? command_line(words) : NULL;
  if (line)
    g_string_append_printf(text, "%s%s\n", enter, line);
  return g_string_free(text, FALSE);
}

char *project_command(const Probe *probe) {
  char *command = g_strdup(probe->source);
  text_edit(&command, "\\A(\\h*(#.*)?(\\n|\\z))+", "");
  if (!*g_strchomp(command))
    g_clear_pointer(&command, g_free);
  return command;
}

// A build directory holds what some other toolkit built, so it is not copied.
static gboolean check_build_dirs(const Probe *probe, const char *command, GError **error) {
  g_autofree char *all =
      g_strjoin(" ", probe->build ? probe->build : "", command ? command : "", NULL);
  g_autoptr(GPtrArray) words = list_split(all, " '\"=;&");
  const gboolean may_configure =
      probe->build ? !text_matches("\\A(cmake --build|make -C|ninja -C) [^&;|]*\\z", probe->build)
                   : text_matches("\\bcmake\\b(?! +--build)|\\bmeson\\b", all);
  FOR_EACH (char, dir, probe->project->build_dirs) {
    FOR_EACH (char, word, words) {
      g_autofree char *path = g_canonicalize_filename(word, probe->project->root);
      g_autofree char *build_dir = g_build_filename(probe->project->root, dir, NULL);
      if (!may_configure && files_is_under(path, build_dir))
        return error_set(error,
                         "%s was built with one toolkit, so each version needs its own; give the "
                         "commands that make it, "
                         "such as --build 'cmake -B %s && cmake --build %s'",
                         build_dir, dir, dir);
    }
  }
  return TRUE;
}

// What the commands name says which toolkits suit the project, and what it makes use of.
static void add_named_files(Probe *probe, const char *command) {
  g_autofree char *all =
      g_strjoin(" ", "Makefile CMakeLists.txt", probe->build ? probe->build : "", command, NULL);
  g_autoptr(GPtrArray) words = list_split(all, " '\"=;&:\n");
  g_autofree char *below = text_capture("\\bcd '(.*?)' \\|\\| exit 125; ", all, 1);
  FOR_EACH (char, word, words) {
    g_autofree char *name =
        g_build_filename(below ? below : "", g_str_has_prefix(word, "./") ? word + 2 : word, NULL);
    const TreeEntry *entry = g_hash_table_lookup(probe->project->by_name, name);
    if (entry && entry->type == ENTRY_CODE)
      list_add_once(probe->named_files, entry->path);
  }
}

#define SOURCE_ENDING "\\.(cu|cpp|cc|cxx)"

static gboolean ends_with_path(const char *path, const char *end) {
  return g_str_has_suffix(path, end) &&
         (!path[strlen(end)] || path[strlen(path) - strlen(end) - 1] == '/');
}

static gboolean is_source(const TreeEntry *entry) {
  return entry->type == ENTRY_CODE && text_matches(SOURCE_ENDING "$", entry->name);
}

// A build names a file from its own directory or by its whole path, so either may be the longer.
static const char *find_source(const ProjectTree *project, const char *typed, GError **error) {
  g_autofree char *path = g_strdup(typed);
  text_edit(&path, "^(\\.\\.?/)+", "");
  const char *within = NULL;
  g_autoptr(GPtrArray) longer = list_new();
  const char *last_longer = NULL;
  FOR_EACH (TreeEntry, entry, project->entries) {
    if (ends_with_path(path, entry->name) && is_source(entry) &&
        (!within || strlen(entry->name) > strlen(within)))
      within = entry->name;
    else if (ends_with_path(entry->name, path) && is_source(entry))
      list_add(longer, last_longer = entry->name);
  }
  if (within || longer->len == 1)
    return within ? within : last_longer;
  g_autofree char *names = list_join(longer, ", ");
  if (longer->len)
    return error_null(error, "--file %s could be any of %s; give more of its path", typed, names);
  return error_null(error, "--file takes a .cu or C++ source of the project, and %s has no %s",
                    project->root, typed);
}

char *project_failing_source(const Probe *probe, const char *log) {
  static const char *const forms[] = {
      "detected in the compilation of \"([^\"]+)\"", "^FAILED: .*\\n.* -c (\\S+)",
      "^(\\S+" SOURCE_ENDING ")[:(]\\d.*\\berror\\b",
      "\\*\\*\\* \\[.*?(?:\\.dir/| )(\\S+?" SOURCE_ENDING ")\\.o\\] Error",
      "\\bfrom (\\S+" SOURCE_ENDING "):\\d"};
  g_autofree char *error_line = command_output_compile_error(log);
  for (size_t i = 0; error_line && i < G_N_ELEMENTS(forms); i++) {
    g_autofree char *named = text_capture(forms[i], log, 1);
    const char *name = named ? find_source(probe->project, named, NULL) : NULL;
    if (name)
      return g_strdup(name);
  }
  return NULL;
}

guint project_count_sources(const Probe *probe) {
  guint count = 0;
  FOR_EACH (TreeEntry, entry, probe->project->entries)
    count += (guint)is_source(entry);
  return count;
}

gboolean project_builds_in_parallel(const Probe *probe) {
  return probe->project && !probe->only_file &&
         text_matches("(?i)\\bninja\\b|-GNinja|[ '](-j(?! ?1\\b)|--parallel|--jobs)",
                      probe->build ? probe->build : probe->source);
}

// Nothing is run then, so a command that builds is the build.
static gboolean take_only_file(Probe *probe, const char *command, GError **error) {
  const char *name = find_source(probe->project, probe->only_file, error);
  if (!name)
    return FALSE;
  trial_set_text(&probe->only_file, name);
  if (!probe->build)
    probe->build = g_strdup(command);
  return TRUE;
}

gboolean project_gather(Probe *probe, GError **error) {
  g_autofree char *command = project_command(probe);
  if (!command && !probe->build)
    return error_set(error, "%s has no command; give --build, or a command after --", probe->name);
  g_autofree char *given = g_canonicalize_filename(probe->project_dir, probe->dir);
  g_autofree char *root = files_resolve(given);
  probe->project = project_tree_read(root ? root : given, error);
  if (!probe->project || !check_build_dirs(probe, command, error))
    return FALSE;
  if (probe->only_file && !take_only_file(probe, command, error))
    return FALSE;
  add_named_files(probe, command);
  // Saving a typed command as a probe keeps its results, and so does moving the project.
  g_autofree char *text = g_strdup(probe->source);
  text_edit(&text, "^# probe\\.(shell-environment|project):.*\\n", "");
  g_autoptr(GPtrArray) parts = list_of_one(text);
  g_ptr_array_add(parts, probe->project->digest);
  probe->content = digest_list(parts);
  return TRUE;
}
