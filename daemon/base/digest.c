#include "base/digest.h"

#include "base/list.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <unistd.h>

enum { HEX_LENGTH = 2 * SHA256_DIGEST_LENGTH, BLOCK = 1 << 16 };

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

char *digest_read(const char *path) {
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
