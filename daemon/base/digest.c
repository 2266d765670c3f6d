#include "base/digest.h"

#include "base/checksummed_file.h"
#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  HEX_LENGTH = 2 * SHA256_DIGEST_LENGTH,
  LARGE = 1 << 20,
  BLOCK = 1 << 16,
  SETTLED_US = 20000, // a file younger than a clock tick can change and keep its stamp
};

static char *memo_dir;
static GHashTable *memo; // stamp -> digest
static GMutex memo_lock;

static EVP_MD_CTX *begin(void) {
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  EVP_DigestInit(context, EVP_sha256());
  return context;
}

static char *finish(EVP_MD_CTX *context) {
  unsigned char sum[SHA256_DIGEST_LENGTH];
  EVP_DigestFinal(context, sum, NULL);
  EVP_MD_CTX_free(context);
  GString *hex = g_string_sized_new(HEX_LENGTH);
  for (size_t i = 0; i < sizeof sum; i++)
    g_string_append_c(g_string_append_c(hex, "0123456789abcdef"[sum[i] >> 4]),
                      "0123456789abcdef"[sum[i] & 15]);
  return g_string_free(hex, FALSE);
}

char *digest_bytes(const void *bytes, gsize length) {
  EVP_MD_CTX *context = begin();
  EVP_DigestUpdate(context, bytes, length);
  return finish(context);
}

char *digest_list(const GPtrArray *parts) {
  EVP_MD_CTX *context = begin();
  FOR_EACH (char, part, parts)
    EVP_DigestUpdate(context, part, strlen(part) + 1);
  return finish(context);
}

static char *read_digest(const char *path) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return NULL;
  EVP_MD_CTX *context = begin();
  char block[BLOCK];
  ssize_t length = 0;
  while ((length = read(fd, block, sizeof block)) > 0)
    EVP_DigestUpdate(context, block, (size_t)length);
  close(fd);
  g_autofree char *digest = finish(context);
  return length == 0 ? g_steal_pointer(&digest) : NULL;
}

// Looks a stamp up, first storing `digest` for it when that is given.
static char *memo_use(const char *stamp, const char *digest) {
  HOLD(&memo_lock);
  if (!memo)
    memo = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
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
    return read_digest(path);

  g_autofree char *stamp = files_stamp(path);
  char *known = memo_use(stamp, NULL);
  if (known)
    return known;
  g_autofree char *note =
      memo_dir && info.st_size >= LARGE ? g_build_filename(memo_dir, stamp, NULL) : NULL;
  g_autofree char *noted = note ? checksummed_file_read(note, stamp) : NULL;
  if (noted)
    return memo_use(stamp, noted);
  g_autofree char *digest = read_digest(path);
  if (digest && note)
    checksummed_file_write(note, stamp, digest, NULL);
  return memo_use(stamp, digest);
}

void digest_remember_in(const char *dir) {
  g_free(memo_dir);
  memo_dir = g_strdup(dir);
}

char *digest_tree(const char *dir) {
  g_autoptr(GPtrArray) names = files_walk(dir);
  g_autoptr(GPtrArray) parts = list_new();
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *digest = digest_file(path);
    list_addf(parts, "%s %s", digest ? digest : "unreadable", name);
  }
  return digest_list(parts);
}
