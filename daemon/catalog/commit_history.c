#include "catalog/commit_history.h"

#include "catalog/fetch.h"
#include "catalog/repository.h"

static char *subject_of(git_commit *commit) {
  const char *summary = git_commit_summary(commit);
  return g_utf8_make_valid(summary ? summary : "", -1);
}

char *commit_history_subject(const Axis *axis, const char *version) {
  g_autoptr(git_repository) repository = repository_open(axis, NULL);
  g_autoptr(git_commit) commit = repository ? repository_commit(repository, version, NULL) : NULL;
  return commit ? subject_of(commit) : NULL;
}

// A branch that took in the main line has a later merge base than its fork, but the commits before
// that do not descend from it: what changed on the main line would be blamed on the first of them.
GPtrArray *commit_history_of_merge(const Axis *axis, const char *version, GError **error) {
  g_autoptr(git_repository) repository = repository_open(axis, error);
  g_autoptr(git_commit) merge = repository ? repository_commit(repository, version, error) : NULL;
  const guint parents = merge ? git_commit_parentcount(merge) : 0;
  if (parents > 2)
    error_set(error, "it merges %u branches at once", parents - 1);
  g_autoptr(git_commit) onto = NULL;
  g_autoptr(git_commit) tip = NULL;
  if (parents != 2 ||
      !repository_check(git_commit_parent(&onto, merge, 0), "cannot read its parent", error) ||
      !repository_check(git_commit_parent(&tip, merge, 1), "cannot read its branch", error))
    return NULL;
  g_autoptr(GPtrArray) line = repository_line(tip, error);
  guint shared = 0;
  if (!line || !repository_shared(line, onto, &shared, error))
    return NULL;
  if (!shared)
    return error_null(error, "it merges a branch that began as a history of its own");
  g_ptr_array_remove_range(line, 0, shared - 1);
  list_add(line, version);
  return g_steal_pointer(&line);
}

#define HASH "([0-9a-fA-F]{7,40})"
#define ASSIGNED                                                                                   \
  "^(?:_git_commit_hash|git_version|__commit__)\\h*(?::[^=\\n]*)?=\\h*[\"']" HASH "[\"']"

static void add_stamps(GPtrArray *stamps, const char *prefix, const char *files,
                       const char *pattern) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, prefix, files);
  FOR_EACH (char, path, paths) {
    g_autofree char *text = files_read_text(path, NULL);
    g_autofree char *stamp = text ? text_capture(pattern, text, 1) : NULL;
    if (stamp)
      list_add_once(stamps, stamp);
  }
}

// The commits that a build says it was made from: the hashes in a file COMMIT and in the version
// modules of its Python packages. Some may be those of the packages that it depends on.
static GPtrArray *stamps_of(const Axis *derived, const char *build, GError **error) {
  g_autofree char *axis = axis_section(derived->name);
  g_autoptr(GPtrArray) wanted = list_new();
  list_add(wanted, build);
  g_autoptr(GPtrArray) all = fetch_exactly(derived->home, axis, NULL, wanted, error);
  const Fetched *fetched = all ? all->pdata[0] : NULL;
  if (!fetched)
    return NULL;
  if (fetched->error)
    return error_null(error, "%s cannot be had: %s", build, fetched->error->message);
  g_autoptr(GPtrArray) stamps = list_new();
  add_stamps(stamps, fetched->prefix, "COMMIT", "\\A\\s*" HASH "\\s*\\z");
  add_stamps(stamps, fetched->prefix,
             "{,lib/python3*/site-packages/}*/{,_src/}{config,version,_version}.py", ASSIGNED);
  if (stamps->len)
    return g_steal_pointer(&stamps);
  return error_null(
      error, "%s has no commit stamp; bisect a git axis between the two dates instead", build);
}

// The one stamp that is a commit of this repository; the others are those of other packages.
static char *own_stamp(git_repository *repository, const GPtrArray *stamps, const char *build,
                       GError **error) {
  g_autoptr(GPtrArray) own = list_new();
  FOR_EACH (char, stamp, stamps) {
    g_autoptr(git_commit) commit = repository_commit(repository, stamp, NULL);
    if (!commit)
      continue;
    // PyTorch stamps a commit that is made for the nightly, and that names the real one.
    g_autofree char *subject = subject_of(commit);
    char *named = text_capture("^\\S+ nightly release \\(([0-9a-f]{40})\\)$", subject, 1);
    g_autofree char *name = named ? named : repository_name(commit);
    list_add_once(own, name);
  }
  if (own->len == 1)
    return g_strdup(own->pdata[0]);
  g_autofree char *all = list_join(stamps, ", ");
  return error_null(error, "%s is stamped %s, and the repository has %s", build, all,
                    own->len ? "more than one of them"
                             : "no such commit; check the axis's repository");
}

static gboolean place_build(const Axis *derived, const GPtrArray *line, const GPtrArray *stamps,
                            const char *build, guint *position, GError **error) {
  g_autoptr(git_repository) repository = repository_open(derived, error);
  g_autofree char *stamp = repository ? own_stamp(repository, stamps, build, error) : NULL;
  return stamp && repository_place(derived, repository, line, stamp, position, error);
}

GPtrArray *commit_history_of_builds(const Axis *derived, const char *older, const char *newer,
                                    GError **error) {
  g_autoptr(GPtrArray) before = stamps_of(derived, older, error);
  g_autoptr(GPtrArray) after = before ? stamps_of(derived, newer, error) : NULL;
  g_autoptr(GPtrArray) line = after ? axis_offered(derived, error) : NULL;
  guint first = 0, last = 0;
  if (!line || !place_build(derived, line, before, older, &first, error) ||
      !place_build(derived, line, after, newer, &last, error))
    return NULL;
  if (first >= last)
    return error_null(error, "no commit of the branch is new in %s: it is at %s, and %s is at %s",
                      newer, (char *)line->pdata[last], older, (char *)line->pdata[first]);
  g_ptr_array_set_size(line, (gint)last + 1);
  g_ptr_array_remove_range(line, 0, first);
  return g_steal_pointer(&line);
}
