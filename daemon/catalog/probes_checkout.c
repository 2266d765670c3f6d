#include "catalog/probes_checkout.h"

#include "base/scratch.h"
#include "catalog/git_export.h"

#include <fcntl.h>
#include <stdio.h>

#define COMMIT_NOTE ".cubisect-commit"

static gboolean replace(const Home *home, const git_commit *commit, const char *name,
                        GError **error) {
  g_autofree char *parent = g_strconcat(home->checkout, ".staging", NULL);
  g_autoptr(Scratch) staging = scratch_new(parent, error);
  if (!staging)
    return FALSE;
  g_autofree char *dir = g_build_filename(staging->path, "new", NULL);
  g_autoptr(GPtrArray) everything = list_split(".", " ");
  if (!git_export_commit(commit, everything, dir, error) ||
      !files_write_note(dir, COMMIT_NOTE, name, error))
    return FALSE;
  g_autofree char *aside = g_build_filename(staging->path, "old", NULL);
  // A file system such as NFS cannot exchange, and there the directory is absent for a moment.
  if (renameat2(AT_FDCWD, dir, AT_FDCWD, home->checkout, RENAME_EXCHANGE) == 0)
    return TRUE;
  rename(home->checkout, aside);
  return rename(dir, home->checkout) == 0 ||
         error_from_errno(error, "cannot create %s", home->checkout);
}

char *probes_checkout_update(const Home *home, GError **error) {
  const char *branch = config_get(home->config, NULL, "probes-branch");
  g_autoptr(git_repository) repository = repository_of_probes(home, error);
  g_autoptr(git_commit) commit =
      repository ? repository_commit(repository, branch ? branch : "HEAD", error) : NULL;
  if (!commit)
    return NULL;
  g_autofree char *name = repository_name(commit);
  g_autofree char *present = files_read_note(home->checkout, COMMIT_NOTE);
  return !g_strcmp0(present, name) || replace(home, commit, name, error) ? g_steal_pointer(&name)
                                                                         : NULL;
}
