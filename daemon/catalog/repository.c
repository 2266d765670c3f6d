#include "catalog/repository.h"

#include "base/certificates.h"
#include "base/digest.h"
#include "base/download.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/wait.h"

#include <pthread.h>

enum { NAME_DIGITS = 12, DAY_SECONDS = 24 * 3600 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)

gboolean repository_check(int status, const char *what, GError **error) {
  if (status >= 0)
    return TRUE;
  const git_error *last = git_error_last();
  g_autofree char *why = download_public_url(last ? last->message : "stopped");
  g_autofree char *shown = text_printable(why);
  return error_set(error, "%s: %s", what, shown);
}

// Like git, libgit2 opens another user's repository only if git's configuration trusts it. Its
// message does not always say that this is the cause.
static git_repository *open_at(const char *path, const char *what, GError **error) {
  git_repository *repository = NULL;
  const int status = git_repository_open(&repository, path);
  const git_error *last = status < 0 ? git_error_last() : NULL;
  if (!last || !text_matches("safe\\.directory|not owned by", last->message)) {
    repository_check(status, what, error);
    return repository;
  }
  g_autofree char *real = files_resolve(path);
  g_autofree char *quoted = g_shell_quote(real ? real : path);
  return error_null(
      error,
      "the repository %s is owned by another user than %s; to trust it, run `git config "
      "--global --add safe.directory %s` as %s, or the same with --system as root",
      path, g_get_user_name(), quoted, g_get_user_name());
}

static void start_library(void) {
  git_libgit2_init();
  git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, certificates_file(), NULL);
}

static const char *url_key(const Axis *axis) {
  g_autofree char *section = axis_section(axis->name);
  Axis named;
  return axis_open(&named, axis->home, section, NULL) && axis_has_commits(&named) ? "url"
                                                                                  : "repository";
}

// As git has it: scheme://host/path, or host:path.
static gboolean is_remote(const char *url) { return text_matches("\\A[^/]+:", url); }

// Where the repository that a configured key names lies on this machine.
static char *place_of(const Home *home, const char *section, const char *key) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_library);
  const char *url = config_get(home->config, section, key);
  if (!is_remote(url))
    return config_get_path(home->config, section, key);
  g_autofree char *shown = download_public_url(url);
  g_autofree char *digest = digest_bytes(shown, strlen(shown));
  return g_build_filename(home->cache, "git", digest, NULL);
}

static char *locate(const Axis *axis, GError **error) {
  g_autofree char *section = axis_section(axis->name);
  return axis_setting(axis, url_key(axis), error) ? place_of(axis->home, section, url_key(axis))
                                                  : NULL;
}

git_repository *repository_open(const Axis *axis, GError **error) {
  g_autofree char *path = locate(axis, error);
  if (!path)
    return NULL;
  g_autofree char *what =
      g_strdup_printf("cannot open the repository of %s (check its %s in %s)", axis->name,
                      url_key(axis), config_path(axis->home->config));
  return open_at(path, what, error);
}

static int on_progress(G_GNUC_UNUSED const git_indexer_progress *progress,
                       G_GNUC_UNUSED void *data) {
  return stop_requested() ? GIT_EUSER : 0;
}

// The remote has no name, so that no password in its URL is written to the copy.
static gboolean fetch_into(const char *path, const char *url, GError **error) {
  g_autofree char *shown = download_public_url(url);
  g_autofree char *what = g_strdup_printf("cannot fetch %s (check the URL and the network)", shown);
  char *wanted[] = {"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"};
  const git_strarray refspecs = {wanted, G_N_ELEMENTS(wanted)};
  git_fetch_options options;
  git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
  options.callbacks.transfer_progress = on_progress;
  options.prune = GIT_FETCH_PRUNE;
  options.update_fetchhead = FALSE;
  options.proxy_opts.type = GIT_PROXY_AUTO;
  g_autoptr(git_repository) copy = NULL;
  g_autoptr(git_remote) remote = NULL;
  g_auto(git_buf) head = {0};
  if (!repository_check(git_repository_init(&copy, path, TRUE), what, error) ||
      !repository_check(git_remote_create_anonymous(&remote, copy, url), what, error) ||
      !repository_check(git_remote_fetch(remote, &refspecs, &options, "fetch"), what, error))
    return FALSE;
  // A remote need not have a default branch, if the axis names one.
  return git_remote_default_branch(&head, remote) < 0 ||
         repository_check(git_repository_set_head(copy, head.ptr), what, error);
}

// Whoever left them was killed, since we hold the copy's own lock.
static void remove_locks(const char *path) {
  g_autoptr(GPtrArray) names = files_walk(path);
  FOR_EACH (char, name, names) {
    g_autofree char *file = g_build_filename(path, name, NULL);
    if (g_str_has_suffix(name, ".lock") || g_str_has_prefix(name, "objects/pack/pack_git2_"))
      files_remove(file);
  }
}

static gboolean update_copy(const char *path, const char *url, GError **error) {
  g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
  g_auto(Lock) lock = files_make_dir(path, error) ? wait_for_file(lock_path, error) : -1;
  if (lock >= 0)
    remove_locks(path);
  return lock >= 0 && fetch_into(path, url, error);
}

git_repository *repository_of_probes(const Home *home, GError **error) {
  const char *url = config_get(home->config, NULL, "probes-repository");
  if (!url)
    return error_null(error, "there is no probes-repository in %s", config_path(home->config));
  g_autofree char *path = place_of(home, NULL, "probes-repository");
  if (is_remote(url) && !update_copy(path, url, error))
    return NULL;
  return open_at(path, "cannot open probes-repository", error);
}

git_repository *repository_update(const Axis *axis, GError **error) {
  g_autofree char *path = locate(axis, error);
  const char *url = axis_setting(axis, url_key(axis), NULL);
  g_autofree char *shown = path && is_remote(url) ? download_public_url(url) : NULL;
  if (shown)
    progress_say("fetching %s", shown);
  return path && (!shown || update_copy(path, url, error)) ? repository_open(axis, error) : NULL;
}

git_commit *repository_commit(git_repository *repository, const char *revision, GError **error) {
  g_autofree char *what = g_strdup_printf("'%s' names no commit of the repository", revision);
  g_autoptr(git_object) named = NULL;
  git_object *commit = NULL;
  if (repository_check(git_revparse_single(&named, repository, revision), what, error))
    repository_check(git_object_peel(&commit, named, GIT_OBJECT_COMMIT), what, error);
  return (git_commit *)commit;
}

char *repository_name(const git_commit *commit) {
  return g_strndup(git_oid_tostr_s(git_commit_id(commit)), NAME_DIGITS);
}

GPtrArray *repository_line(git_commit *tip, GError **error) {
  g_autoptr(GPtrArray) names = list_new();
  g_autoptr(git_commit) commit = NULL;
  int status = git_commit_dup(&commit, tip);
  while (commit) {
    g_autoptr(git_commit) child = g_steal_pointer(&commit);
    g_ptr_array_add(names, repository_name(child));
    status = git_commit_parentcount(child) ? git_commit_parent(&commit, child, 0) : 0;
  }
  if (!repository_check(status, "the history is not whole (try `git fetch --unshallow`)", error))
    return NULL;
  GPtrArray *line = list_new();
  while (names->len)
    g_ptr_array_add(line, g_ptr_array_steal_index(names, names->len - 1));
  return line;
}

gboolean repository_shared(const GPtrArray *line, const git_commit *commit, guint *count,
                           GError **error) {
  git_repository *repository = git_commit_owner(commit);
  g_autofree char *name = repository_name(commit);
  if (g_ptr_array_find_with_equal_func((GPtrArray *)line, name, g_str_equal, count)) {
    ++*count;
    return TRUE;
  }
  *count = 0;
  for (guint most = line->len; *count < most;) {
    const guint middle = (*count + most) / 2;
    g_autoptr(git_commit) older = repository_commit(repository, line->pdata[middle], error);
    const int descends =
        older ? git_graph_descendant_of(repository, git_commit_id(commit), git_commit_id(older))
              : 0;
    if (!older || !repository_check(descends, "cannot read the history", error))
      return FALSE;
    if (descends)
      *count = middle + 1;
    else
      most = middle;
  }
  return TRUE;
}

// Counts the commits of `line` up to the newest that was made on a day (in UTC) or before.
static gboolean count_by_day(git_repository *repository, const GPtrArray *line, const char *day,
                             guint *count, GError **error) {
  g_autofree char *text = g_strconcat(day, "T00:00:00Z", NULL);
  g_autoptr(GDateTime) start = g_date_time_new_from_iso8601(text, NULL);
  if (!start)
    return error_set(error, "there is no day %s; write YYYY-MM-DD", day);
  for (*count = line->len; *count > 0; --*count) {
    g_autoptr(git_commit) commit = repository_commit(repository, line->pdata[*count - 1], error);
    if (!commit || git_commit_time(commit) < g_date_time_to_unix(start) + DAY_SECONDS)
      return commit != NULL;
  }
  return TRUE;
}

// A word is resolved anew for each round of a search.
static void say_replaced(const char *typed, const char *base) {
  static GHashTable *said;
  static GMutex lock;
  HOLD(&lock);
  if (!said)
    said = TABLE_OF(NULL);
  if (g_hash_table_add(said, g_strconcat(typed, " ", base, NULL)))
    progress_say("%s is not on the first-parent line; using its merge base, %s", typed, base);
}

gboolean repository_place(const Axis *axis, git_repository *repository, const GPtrArray *line,
                          const char *typed, guint *position, GError **error) {
  const gboolean is_day = text_matches("\\A\\d{4}-\\d\\d-\\d\\d\\z", typed);
  g_autoptr(git_commit) commit = is_day ? NULL : repository_commit(repository, typed, error);
  guint count = 0;
  if (is_day ? !count_by_day(repository, line, typed, &count, error)
             : !commit || !repository_shared(line, commit, &count, error))
    return FALSE;
  if (!count)
    return error_set(error, "%s is before or outside the history of %s; check its branch and since",
                     typed, axis->name);
  *position = count - 1;
  g_autofree char *name = commit ? repository_name(commit) : NULL;
  if (name && strcmp(name, line->pdata[*position]) != 0)
    say_replaced(typed, line->pdata[*position]);
  return TRUE;
}
