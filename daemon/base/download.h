// Downloads over HTTP and HTTPS, through the proxies that the environment names. A transient
// failure is tried again a few times. Safe on several threads and in several processes.
#pragma once

#include <glib.h>

typedef struct {
  char *url;
  char *sha256; // 64 lower-case hexadecimal digits; it becomes a file's name
  gint64 size;
} Download;

// A small text, such as a listing, for the caller to free. The optional `final_url` gets the
// address that redirects led to, at which the page's links start.
char *download_page(const char *url, char **final_url, GError **error);

// Whether the server has the file. FALSE with an error when it could not say.
gboolean download_exists(const char *url, GError **error);

// The content of a file that has no published digest. It passes through `path`, which is not kept.
GBytes *download_unchecked(const char *url, const char *path, GError **error);

// The file's content, checked against its SHA-256. What has arrived stays in `dir`, whole or in
// part, and a later call goes on from there.
GBytes *download_file(const Download *download, const char *dir, GError **error);

// Removes the file from `dir`. Those who are using it are not disturbed.
void download_forget(const Download *download, const char *dir);

// Posts JSON, once. A stop does not cut it short, and the error does not name the address.
gboolean download_post(const char *url, const char *json, GError **error);

// The URL without its login, to tell one source from another. Its query may still hold a
// credential, so keep only a digest of it. The caller frees it.
char *download_url_identity(const char *url);

// The URL without anything that can be a credential, for messages. The caller frees it.
char *download_public_url(const char *url);
