// An owner holds a lock on its directory, which the kernel drops however the owner ends.
#include "base/scratch.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

// A descriptor that holds the lock, or -1 if another process has it.
static int lock_dir(const char *path, int how) {
  const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd >= 0 && flock(fd, how) != 0) {
    close(fd);
    return -1;
  }
  return fd;
}

static void unlock_dir(int fd) {
  if (fd >= 0)
    close(fd);
}

// The parent's lock keeps anyone from taking a new directory for abandoned before it is locked.
void scratch_claim_abandoned(const char *parent, ScratchClaim claim, gpointer data) {
  const int parent_lock = lock_dir(parent, LOCK_EX);
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, parent, "work-*");
  FOR_EACH (char, path, paths) {
    const int lock = lock_dir(path, LOCK_EX | LOCK_NB);
    if (lock >= 0)
      claim(path, lock, data);
  }
  unlock_dir(parent_lock);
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
  const int parent_lock = lock_dir(parent, LOCK_EX);
  char *path = scratch_subdir(parent, error);
  *lock = path ? lock_dir(path, LOCK_EX) : -1;
  unlock_dir(parent_lock);
  return path;
}

static void clear(const char *path, int lock, G_GNUC_UNUSED gpointer unused) {
  files_remove(path);
  unlock_dir(lock);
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
  unlock_dir(scratch->lock);
  g_free(scratch->path);
  g_free(scratch);
}

gboolean scratch_is_live(const char *path) {
  const int lock = lock_dir(path, LOCK_SH | LOCK_NB);
  const gboolean taken = lock < 0 && errno == EWOULDBLOCK;
  unlock_dir(lock);
  return taken;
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
