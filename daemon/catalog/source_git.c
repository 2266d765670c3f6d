// `source = git`: the versions are the first-parent commits of a branch.
#include "base/child.h"
#include "base/digest.h"
#include "base/download.h"
#include "base/scratch.h"
#include "catalog/git_export.h"
#include "model/command_output.h"

enum { BUILD_SECONDS = 6 * 3600 };

static GPtrArray *list(const Axis *axis, G_GNUC_UNUSED GPtrArray *all, GError **error) {
  const char *branch = axis_setting(axis, "branch", NULL);
  const char *since = axis_setting(axis, "since", NULL);
  g_autoptr(git_repository) repository = repository_update(axis, error);
  g_autoptr(git_commit) tip =
      repository ? repository_commit(repository, branch ? branch : "HEAD", error) : NULL;
  g_autoptr(GPtrArray) line = tip ? repository_line(tip, error) : NULL;
  guint first = 0;
  if (!line || (since && !repository_place(axis, repository, line, since, &first, error)))
    return NULL;
  g_ptr_array_remove_range(line, 0, first);
  return g_steal_pointer(&line);
}

static char *resolve(const Axis *axis, const char *typed, GError **error) {
  g_autoptr(Order) known = axis_known(axis);
  const GPtrArray *line = known->versions;
  if (!line->len || order_has(known, typed))
    return NULL;
  g_autoptr(git_repository) repository = repository_open(axis, error);
  guint position = 0;
  return repository && repository_place(axis, repository, line, typed, &position, error)
             ? g_strdup(line->pdata[position])
             : NULL;
}

static gboolean build(const Axis *axis, const char *command, const char *dir, GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(axis->home->temp, error);
  if (!scratch)
    return FALSE;
  g_autoptr(GPtrArray) argv = list_split("/bin/sh -c", " ");
  list_add(argv, command);
  g_autoptr(GPtrArray) env = child_clean_env(scratch->path);
  child_pass_env(env, "PATH LD_LIBRARY_PATH CC CXX CUDA_HOME");
  g_autoptr(ChildResult) result =
      child_run(&(ChildSpec){.argv = argv, .env = env, .dir = dir, .seconds = BUILD_SECONDS});
  if (child_succeeded(result))
    return TRUE;
  g_autofree char *how = child_describe(result);
  g_autofree char *line = command_output_error_line(result->output);
  g_autofree char *public = download_public_url(line);
  g_autofree char *why = text_printable(public);
  return error_set(error, "its build failed (%s)%s%s", how, *why ? ": " : "", why);
}

// Without one of them, a compile would quietly take the toolkit's headers of the same names.
static gboolean has_includes(const GPtrArray *includes, const char *dir, GError **error) {
  FOR_EACH (char, include, includes) {
    g_autofree char *path = g_canonicalize_filename(include, dir);
    if (!files_is_dir(path))
      return error_set(error, "it has no directory %s, which the axis's include names", include);
  }
  return TRUE;
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  const char *command = axis_setting(axis, "build", NULL);
  const char *include = axis_setting(axis, "include", NULL);
  g_autoptr(GPtrArray) includes = list_split(include, " \t");
  g_autoptr(GPtrArray) wanted = list_split(include && !command ? include : ".", " \t");
  g_autoptr(git_repository) repository = repository_open(axis, error);
  g_autoptr(git_commit) commit = repository ? repository_commit(repository, version, error) : NULL;
  return commit && git_export_commit(commit, wanted, dir, error) &&
         (!command || build(axis, command, dir, error)) && has_includes(includes, dir, error);
}

static char *identify(const Axis *axis, const char *version) {
  const char *command = axis_setting(axis, "build", NULL);
  const char *include = axis_setting(axis, "include", NULL);
  g_autofree char *text =
      g_strjoin("\n", version, command ? command : "", include ? include : "", NULL);
  return digest_bytes(text, strlen(text));
}

// Commits that stand in for nightlies get the nightlies' control.
static char *control(const Axis *axis, const char *prefix) {
  g_autofree char *section = axis_section(axis->name);
  Axis builds;
  return axis_is_derived(axis->name) && axis_open(&builds, axis->home, section, NULL) &&
                 builds.source->control
             ? builds.source->control(&builds, prefix)
             : NULL;
}

static gboolean is_cheap(const Axis *axis) { return !axis_setting(axis, "build", NULL); }

// A build may leave absolute paths in its run paths and scripts.
static gboolean embeds_prefix(const Axis *axis) { return !is_cheap(axis); }

const Source source_git = {.name = "git",
                           .serves = SERVES_NAMED,
                           .has_commits = TRUE,
                           .is_cheap = is_cheap,
                           .embeds_prefix = embeds_prefix,
                           .list = list,
                           .install = install,
                           .resolve = resolve,
                           .control = control,
                           .identify = identify};
