// Digests of files are remembered by the file's stamp (inode, size and times): in memory, and for
// large files on disk too. A digest is remembered only once the file is too old to change unseen.
#include "base/digest_file.h"

#include "base/checksummed_file.h"
#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"

#include <sys/stat.h>

enum {
  LARGE = 1 << 20,
  SETTLED_US = 20000, // a file younger than a clock tick can change and keep its stamp
};

static char *memo_dir;
static GHashTable *memo; // stamp -> digest
static GMutex memo_lock;

// Looks a stamp up, first storing `digest` for it when that is given.
static char *memo_use(const char *stamp, const char *digest) {
  HOLD(&memo_lock);
  if (!memo)
    memo = TABLE_OF(g_free);
  if (digest)
    g_hash_table_insert(memo, g_strdup(stamp), g_strdup(digest));
  return g_strdup(g_hash_table_lookup(memo, stamp));
}

char *digest_file(const char *path) {
  struct stat info;
  if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
    return NULL;
  const gint64 changed = info.st_ctim.tv_sec * G_USEC_PER_SEC + info.st_ctim.tv_nsec / 1000;
  if (g_get_real_time() - changed < SETTLED_US)
    return digest_read(path);

  g_autofree char *stamp = files_stamp(path);
  char *known = memo_use(stamp, NULL);
  if (known)
    return known;
  g_autofree char *note =
      memo_dir && info.st_size >= LARGE ? g_build_filename(memo_dir, stamp, NULL) : NULL;
  g_autofree char *noted = note ? checksummed_file_read(note, stamp) : NULL;
  if (noted)
    return memo_use(stamp, noted);
  g_autofree char *digest = digest_read(path);
  if (digest && note)
    checksummed_file_write(note, stamp, digest, NULL);
  return memo_use(stamp, digest);
}

GPtrArray *digest_files(const GPtrArray *paths, const char *name) {
  g_autofree char *key = digest_bytes(name, strlen(name));
  g_autofree char *note = memo_dir ? g_build_filename(memo_dir, key, NULL) : NULL;
  g_autofree char *before = note ? checksummed_file_read(note, key) : NULL;
  g_autoptr(GPtrArray) words = list_split(before, " \n");
  for (guint i = 0; i + 1 < words->len; i += 2)
    g_free(memo_use(words->pdata[i], words->pdata[i + 1]));

  GPtrArray *digests = list_new();
  g_autoptr(GString) now = g_string_new("");
  FOR_EACH (char, path, paths) {
    g_autofree char *stamp = files_stamp(path);
    g_autofree char *known = memo_use(stamp, NULL);
    char *digest = known ? g_strdup(known) : digest_file(path);
    g_ptr_array_add(digests, digest ? digest : g_strdup(""));
    if (known || (known = memo_use(stamp, NULL)))
      g_string_append_printf(now, "%s %s\n", stamp, known);
  }
  if (note && g_strcmp0(before, now->str) != 0)
    checksummed_file_write(note, key, now->str, NULL);
  return digests;
}

void digest_remember_in(const char *dir) {
  g_free(memo_dir);
  memo_dir = g_strdup(dir);
}
