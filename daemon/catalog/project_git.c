#include "catalog/project_git.h"

#include "catalog/repository.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)

static git_repository *open_at(const char *dir, unsigned flags) {
  git_repository *repository = NULL;
  git_libgit2_init();
  git_repository_open_ext(&repository, dir, flags, NULL);
  return repository;
}

static git_index *index_of(git_repository *repository) {
  git_index *index = NULL;
  if (repository && !git_repository_is_bare(repository))
    git_repository_index(&index, repository);
  return index;
}

char *project_git_root(const char *dir) {
  g_autoptr(git_repository) repository = open_at(dir, 0);
  g_autoptr(git_index) index = index_of(repository);
  g_autofree char *top = index ? files_resolve(git_repository_workdir(repository)) : NULL;
  // A home directory may be a repository of settings, with projects anywhere below it.
  if (!top || !files_is_under(dir, top) || !strcmp(dir, top) || !strcmp(top, g_get_home_dir()))
    return g_strdup(dir);
  g_autofree char *below = g_strconcat(dir + strlen(top) + 1, "/", NULL);
  return git_index_find_prefix(NULL, index, below) == 0 ? g_steal_pointer(&top) : g_strdup(dir);
}

gboolean project_git_has_commit(const char *root, const char *commit) {
  g_autoptr(git_repository) repository = open_at(root, GIT_REPOSITORY_OPEN_NO_SEARCH);
  g_autoptr(git_commit) found = repository ? repository_commit(repository, commit, NULL) : NULL;
  return found != NULL;
}

GHashTable *project_git_tracked(const char *root) {
  GHashTable *tracked = TABLE_OF(NULL);
  g_autoptr(git_repository) repository = open_at(root, GIT_REPOSITORY_OPEN_NO_SEARCH);
  g_autoptr(git_index) index = index_of(repository);
  for (size_t i = 0; index && i < git_index_entrycount(index); i++)
    g_hash_table_add(tracked, g_strdup(git_index_get_byindex(index, i)->path));
  return tracked;
}

static int copy_tag(const char *name, git_oid *id, void *dir) {
  g_autofree char *line = g_strconcat(git_oid_tostr_s(id), "\n", NULL);
  files_write_note(dir, name, line, NULL);
  return 0;
}

void project_git_share(const char *root, const char *copy, const char *commit) {
  g_autoptr(git_repository) repository = open_at(root, GIT_REPOSITORY_OPEN_NO_SEARCH);
  g_autoptr(git_commit) head =
      repository ? repository_commit(repository, commit ? commit : "HEAD", NULL) : NULL;
  g_autofree char *dir = g_build_filename(copy, ".git", NULL);
  g_autofree char *line =
      head ? g_strconcat(git_oid_tostr_s(git_commit_id(head)), "\n", NULL) : NULL;
  g_autofree char *present = files_read_note(dir, "HEAD");
  if (!head || !g_strcmp0(present, line))
    return;
  const char *common = git_repository_commondir(repository);
  g_autofree char *objects = g_strconcat(common, "objects\n", NULL);
  g_autofree char *shallow = files_read_note(common, "shallow");
  files_write_note(dir, "objects/info/alternates", objects, NULL);
  files_write_note(dir, "refs/heads/copy", line, NULL);
  files_write_note(dir, "HEAD", line, NULL);
  if (shallow)
    files_write_note(dir, "shallow", shallow, NULL);
  git_tag_foreach(repository, copy_tag, dir);

  g_autoptr(git_repository) own = open_at(copy, GIT_REPOSITORY_OPEN_NO_SEARCH);
  g_autoptr(git_commit) own_head = own ? repository_commit(own, "HEAD", NULL) : NULL;
  g_autoptr(git_index) index = index_of(own);
  g_autoptr(git_tree) tree = NULL;
  if (own_head && index && git_commit_tree(&tree, own_head) == 0 &&
      git_index_read_tree(index, tree) == 0)
    git_index_write(index);
}
