// An owner holds a lock on its directory, which the kernel drops however the owner ends.
#include "base/scratch.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

// A descriptor that holds the lock, or -1 if another process has it.
static Lock lock_dir(const char *path, int how) {
  g_auto(Lock) lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return lock >= 0 && flock(lock, how) == 0 ? g_steal_fd(&lock) : -1;
}

// The parent's lock keeps anyone from taking a new directory for abandoned before it is locked.
void scratch_claim_abandoned(const char *parent, ScratchClaim claim, gpointer data) {
  G_GNUC_UNUSED g_auto(Lock) parent_lock = lock_dir(parent, LOCK_EX);
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, parent, "work-*");
  FOR_EACH (char, path, paths) {
    const int lock = lock_dir(path, LOCK_EX | LOCK_NB);
    if (lock >= 0)
      claim(path, lock, data);
  }
}

char *scratch_subdir(const char *dir, GError **error) {
  g_autofree char *path = g_build_filename(dir, "work-XXXXXX", NULL);
  if (g_mkdtemp_full(path, 0777))
    return g_steal_pointer(&path);
  error_from_errno(error, "cannot write to %s", dir);
  return NULL;
}

char *scratch_claim_new(const char *parent, int *lock, GError **error) {
  if (!files_make_dir(parent, error))
    return NULL;
  G_GNUC_UNUSED g_auto(Lock) parent_lock = lock_dir(parent, LOCK_EX);
  char *path = scratch_subdir(parent, error);
  *lock = path ? lock_dir(path, LOCK_EX) : -1;
  return path;
}

static void clear(const char *path, int lock, G_GNUC_UNUSED gpointer unused) {
  files_remove(path);
  close(lock);
}

Scratch *scratch_new(const char *parent, GError **error) {
  scratch_claim_abandoned(parent, clear, NULL);
  Scratch made;
  made.path = scratch_claim_new(parent, &made.lock, error);
  return made.path ? g_memdup2(&made, sizeof made) : NULL;
}

void scratch_free(Scratch *scratch) {
  if (!scratch)
    return;
  files_remove(scratch->path);
  if (scratch->lock >= 0)
    close(scratch->lock);
  FREE_ALL(scratch->path, scratch);
}

gboolean scratch_is_live(const char *path) {
  g_auto(Lock) lock = lock_dir(path, LOCK_SH | LOCK_NB);
  return lock < 0 && errno == EWOULDBLOCK;
}

int scratch_hold_off(const char *parent, gboolean *none) {
  const int lock = lock_dir(parent, LOCK_EX);
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, parent, "work-*");
  *none = TRUE;
  FOR_EACH (char, path, paths)
    *none &= !scratch_is_live(path);
  return lock;
}
