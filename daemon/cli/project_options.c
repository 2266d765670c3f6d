#include "cli/project_options.h"

#include "catalog/project_git.h"
#include "probe/corpus.h"
#include "probe/project.h"

#define NEEDS_NO_FILE                                                                              \
  "[=\\s]|^(nvcc|ptxas|cd|time|exec|source|\\.|eval|export|exit|!|if|for|while)$"

gboolean project_options_given(const Cli *cli, const ProjectOptions *project) {
  return cli->command || project->build;
}

// A build may make the command, so only one without a build is looked for.
static gboolean check_command(const Cli *cli, const ProjectOptions *project, GError **error) {
  const char *program = cli->command ? *cli->command : NULL;
  if (!program && !project->build)
    return error_set(error,
                     "give the command that fails after --, or the one that builds with --build");
  g_autofree char *found = program ? g_find_program_in_path(program) : NULL;
  if (found || project->build || text_matches(NEEDS_NO_FILE, program))
    return TRUE;
  if (files_is_file(program))
    return error_set(
        error,
        "%s cannot be run as it is; put ./, bash or python3 before it, or make it executable",
        program);
  return error_set(error, "there is no command '%s'%s", program,
                   strchr(program, '/') ? "; if a build makes it, give that with --build" : "");
}

char *project_options_text(const Cli *cli, const ProjectOptions *project, const Overrides *saved,
                           GError **error) {
  g_autofree char *here = files_resolve(".");
  if (!here)
    return error_null(error, "the current directory is gone");
  if (!check_command(cli, project, error))
    return NULL;
  g_autofree char *cmake_cache = files_first(here, "CMakeCache.txt");
  g_autofree char *root = cmake_cache ? g_strdup(here) : project_git_root(here);
  const ProjectWords words = {.root = root,
                              .below = strcmp(root, here) != 0 ? here + strlen(root) + 1 : NULL,
                              .build = project->build,
                              .command = cli->command,
                              .timeout = project->timeout,
                              .in_shell = !saved,
                              .overrides = saved};
  g_autofree char *text = project_text(&words);
  if (!g_utf8_validate(text, -1, NULL) || strchr(here, '\n'))
    return error_null(error, "the commands and the directory's path must be plain UTF-8 text");
  return g_steal_pointer(&text);
}

static char *name_of(const ProjectOptions *project, GError **error) {
  g_autofree char *here = files_resolve(".");
  g_autofree char *name = project->name ? g_strdup(project->name) : g_path_get_basename(here);
  if (!project->name)
    text_edit(&name, "^\\W|[^\\w.+-]", "_");
  if (text_matches("\\A\\w[\\w.+-]*\\z", name))
    return g_steal_pointer(&name);
  return error_null(error, "'%s' cannot name a project; use letters, digits and dashes", name);
}

// Later commands would take the name for the one in the probes directory.
static gboolean check_name_is_free(const Cli *cli, const char *name, const char *text,
                                   GError **error) {
  g_autofree char *other = corpus_find(cli->probes, name);
  g_autofree char *saved = other ? files_read_text(other, NULL) : NULL;
  g_autofree char *as_saved = text_replace(text, "# probe.shell-environment: yes\n", "");
  return !other || !g_strcmp0(saved, as_saved) ||
         error_set(error, "%s is already called '%s'; give this one another --name", other, name);
}

static void find_typed_projects(Cli *cli) {
  for (char **pick = cli->args; *pick; pick++) {
    g_autofree char *target = NULL;
    g_autofree char *variant = NULL;
    g_autofree char *path = corpus_resolve(cli->probes, *pick, FALSE, &target, &variant);
    char *typed = path ? NULL : corpus_find(cli->home->projects, *pick);
    if (typed) {
      g_free(*pick);
      *pick = typed;
    }
  }
}

gboolean project_options_apply(Cli *cli, const ProjectOptions *project, GError **error) {
  if (!project || !project_options_given(cli, project)) {
    find_typed_projects(cli);
    return !project || !(project->name || project->timeout) ||
           error_set(error, "--name and --timeout go with --build, or with a command after --");
  }
  if (*cli->args)
    return error_set(
        error,
        "give either a probe or a command; '%s' is before the --, and a build command needs quotes",
        *cli->args);
  g_autofree char *text = project_options_text(cli, project, NULL, error);
  g_autofree char *name = text ? name_of(project, error) : NULL;
  if (!name || !check_name_is_free(cli, name, text, error))
    return FALSE;
  g_free(cli->args);
  cli->args = g_new0(char *, 2);
  *cli->args = g_strdup_printf("%s/%s.sh", cli->home->projects, name);
  return files_write(*cli->args, text, strlen(text), FILES_PLAIN, error);
}

void project_options_fill_env(Overrides *overrides) {
  for (char **setting = overrides->env; setting && *setting; setting++) {
    g_autofree char *name = !strchr(*setting, '=') && g_getenv(*setting) ? *setting : NULL;
    if (name)
      *setting = g_strconcat(name, "=", g_getenv(name), NULL);
  }
}
