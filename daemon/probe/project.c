#include "probe/project.h"

#include "base/digest.h"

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

gboolean project_gather(Probe *probe, GError **error) {
  g_autofree char *command = project_command(probe);
  if (!command && !probe->build)
    return error_set(error, "%s has no command; give --build, or a command after --", probe->name);
  g_autofree char *given = g_canonicalize_filename(probe->project_dir, probe->dir);
  g_autofree char *root = files_resolve(given);
  probe->project = project_tree_read(root ? root : given, error);
  if (!probe->project || !check_build_dirs(probe, command, error))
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
