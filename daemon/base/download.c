// A file with a published digest is kept under that digest, and only ever grows at its end, so any
// process that holds its lock can go on where another stopped. Nothing is handed out unchecked.
#include "base/download.h"

#include "base/certificates.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/wait.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  TRIES = 4,
  FIRST_PAUSE_MS = 250,
  PATIENCE_SECONDS = 30, // for a connection, a stalled transfer, or a server that asks us to wait
  MOST_REDIRECTS = 10,
  TEXT_MIB = 16,
  ARCHIVE_MIB = 8192,
  SEGMENTS = 4, // connections for one large file, since servers limit each
  LEAST_SEGMENT = 2 << 20,
  MOST_SEGMENT = 64 << 20,
};
enum { HTTP_PARTIAL = 206, HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404, HTTP_GONE = 410 };
enum { HTTP_TIMEOUT = 408, HTTP_BAD_RANGE = 416, HTTP_TOO_MANY = 429, HTTP_SERVER_ERROR = 500 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

typedef struct {
  const char *url;
  int fd;           // opened for appending
  gint64 size;      // 0 when it is not known; such a transfer is never resumed
  gint64 most;      // bytes; 0 asks for only the headers
  char **final_url; // optional: where redirects led
  char *range;      // of a segment, as "FIRST-LAST"; or NULL
  // How the last request ended.
  CURLcode result;
  long status;
  curl_off_t retry_after;
  int write_errno;
} Transfer;

char *download_url_identity(const char *url) {
  // Up to the last '@', since people leave '/' and '@' unescaped in passwords.
  return g_regex_replace_literal(text_regex("(?<=://).*@"), url, -1, 0, "", 0, NULL);
}

char *download_public_url(const char *url) {
  g_autofree char *clean = text_without_credentials(url);
  // What is left is a login with a space in it, or one that has no scheme before it.
  return g_regex_replace_literal(text_regex("(?<=://).*@|\\A[^\\s/:]+:(?!//)\\S*@"), clean, -1, 0,
                                 "", 0, NULL);
}

static gint64 length_of(const Transfer *transfer) { return lseek(transfer->fd, 0, SEEK_END); }

static gboolean start_over(const Transfer *transfer, GError **error) {
  return ftruncate(transfer->fd, 0) == 0 || error_from_errno(error, "cannot empty a download");
}

static size_t on_bytes(char *bytes, size_t one, size_t count, void *data) {
  Transfer *transfer = data;
  const size_t length = one * count;
  if (length_of(transfer) + (gint64)length > transfer->most)
    return 0;
  if (files_write_all(transfer->fd, bytes, length))
    return length;
  transfer->write_errno = errno;
  return 0;
}

static int on_progress(G_GNUC_UNUSED void *data, G_GNUC_UNUSED curl_off_t to_get,
                       G_GNUC_UNUSED curl_off_t got, G_GNUC_UNUSED curl_off_t to_send,
                       G_GNUC_UNUSED curl_off_t sent) {
  return stop_requested() != 0;
}

static gpointer start_curl(G_GNUC_UNUSED gpointer data) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  return NULL;
}

// A redirect may not take an HTTPS request to plain HTTP.
static void limit_protocols(CURL *curl, const char *url) {
  const gboolean secure = text_matches("(?i)\\Ahttps:", url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, secure ? "https" : "http,https");
#else
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS,
                   (long)(CURLPROTO_HTTPS | (secure ? 0 : CURLPROTO_HTTP)));
#endif
}

static CURL *handle_for(const char *url) {
  static GOnce started = G_ONCE_INIT;
  g_once(&started, start_curl, NULL);
  CURL *curl = curl_easy_init();
  limit_protocols(curl, url);
  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "cubisect/" CUBISECT_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  if (certificates_file())
    curl_easy_setopt(curl, CURLOPT_CAINFO, certificates_file());
  return curl;
}

static size_t ignore_bytes(G_GNUC_UNUSED char *bytes, size_t one, size_t count,
                           G_GNUC_UNUSED void *data) {
  return one * count;
}

gboolean download_post(const char *url, const char *json, GError **error) {
  g_autoptr(CURL) curl = handle_for(url);
  struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)PATIENCE_SECONDS);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, ignore_bytes);
  const CURLcode result = curl_easy_perform(curl);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_slist_free_all(headers);
  return status / 100 == 2 || (status ? error_set(error, "HTTP status %ld", status)
                                      : error_set(error, "%s", curl_easy_strerror(result)));
}

// Asks once for what the file lacks.
static void request(Transfer *transfer) {
  g_autoptr(CURL) curl = handle_for(transfer->url);
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)length_of(transfer));
  curl_easy_setopt(curl, CURLOPT_RANGE, transfer->range);
  curl_easy_setopt(curl, CURLOPT_NOBODY, (long)!transfer->most);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  transfer->result = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &transfer->retry_after);
  const char *reached = NULL;
  curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &reached);
  if (transfer->final_url && transfer->result == CURLE_OK)
    *transfer->final_url = g_strdup(reached);
  if (transfer->status == HTTP_BAD_RANGE)
    transfer->result = CURLE_RANGE_ERROR;
  else if (transfer->result == CURLE_OK && length_of(transfer) < transfer->size)
    transfer->result = CURLE_PARTIAL_FILE; // a server need not say how much it will send
}

static gboolean is_transient(const Transfer *transfer) {
  switch (transfer->result) {
  case CURLE_HTTP_RETURNED_ERROR:
    return transfer->status == HTTP_TIMEOUT || transfer->status == HTTP_TOO_MANY ||
           transfer->status >= HTTP_SERVER_ERROR;
  case CURLE_OPERATION_TIMEDOUT:
  case CURLE_PARTIAL_FILE:
  case CURLE_RANGE_ERROR:
  case CURLE_GOT_NOTHING:
  case CURLE_SEND_ERROR:
  case CURLE_RECV_ERROR:
  case CURLE_HTTP2:
  case CURLE_HTTP2_STREAM:
    return TRUE;
  default:
    return FALSE;
  }
}

// libcurl's longer messages are left out, because they can quote a proxy's password.
static gboolean report_failure(const Transfer *transfer, GError **error) {
  g_autofree char *url = download_public_url(transfer->url);
  if (stop_requested())
    return error_set(error, "stopped");
  if (transfer->write_errno)
    return error_set(error, "cannot save %s: %s", url, g_strerror(transfer->write_errno));
  if (transfer->result == CURLE_WRITE_ERROR)
    return error_set(error, "%s is larger than it should be; check the mirror", url);
  if (transfer->result == CURLE_HTTP_RETURNED_ERROR)
    return error_set(error, "cannot download %s: HTTP status %ld; %s", url, transfer->status,
                     is_transient(transfer) ? "try again later" : "check the mirror");
  return error_set(error, "cannot download %s: %s; check the network, the proxy and the mirror",
                   url, curl_easy_strerror(transfer->result));
}

static gboolean receive(Transfer *transfer, GError **error) {
  gint64 furthest = length_of(transfer);
  for (int failures = 0;; failures++) {
    request(transfer);
    if (transfer->result == CURLE_OK)
      return TRUE;
    if (transfer->size && length_of(transfer) > furthest) { // progress resets the count
      furthest = length_of(transfer);
      failures = 0;
    }
    const gint64 asked_ms = MIN(transfer->retry_after, PATIENCE_SECONDS) * 1000;
    if (!is_transient(transfer) || failures + 1 == TRIES ||
        !wait_for(MAX(asked_ms, FIRST_PAUSE_MS << failures)))
      return report_failure(transfer, error);
    if ((!transfer->size || transfer->result == CURLE_RANGE_ERROR) && !start_over(transfer, error))
      return FALSE;
  }
}

static GBytes *content_of(const Transfer *transfer, GError **error) {
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(transfer->fd, FALSE, error);
  return file ? g_mapped_file_get_bytes(file) : NULL;
}

static GBytes *receive_in_memory(Transfer *transfer, GError **error) {
  transfer->fd = memfd_create("download", MFD_CLOEXEC);
  if (transfer->fd < 0)
    return error_null(error, "cannot start a download: %s", g_strerror(errno));
  GBytes *bytes = receive(transfer, error) ? content_of(transfer, error) : NULL;
  close(transfer->fd);
  return bytes;
}

char *download_page(const char *url, char **final_url, GError **error) {
  g_autoptr(GBytes) bytes = receive_in_memory(
      &(Transfer){.url = url, .most = TEXT_MIB << 20, .final_url = final_url}, error);
  if (!bytes)
    return NULL;
  gsize length = 0;
  const char *text = g_bytes_get_data(bytes, &length);
  return g_utf8_make_valid(length ? text : "", (gssize)length);
}

gboolean download_exists(const char *url, GError **error) {
  Transfer transfer = {.url = url};
  g_autoptr(GError) failure = NULL;
  g_autoptr(GBytes) nothing = receive_in_memory(&transfer, &failure);
  // An object store that hides its listing forbids what it does not have.
  if (failure && transfer.status != HTTP_FORBIDDEN && transfer.status != HTTP_NOT_FOUND &&
      transfer.status != HTTP_GONE)
    g_propagate_error(error, g_steal_pointer(&failure));
  return nothing != NULL;
}

GBytes *download_unchecked(const char *url, const char *path, GError **error) {
  const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, FILES_PLAIN);
  if (fd < 0)
    return error_null(error, "cannot write to %s: %s", path, g_strerror(errno));
  unlink(path);
  Transfer transfer = {.url = url, .fd = fd, .most = (gint64)ARCHIVE_MIB << 20};
  GBytes *bytes = receive(&transfer, error) ? content_of(&transfer, error) : NULL;
  close(fd);
  return bytes;
}

static void segment_free(Transfer *segment) {
  close(segment->fd);
  FREE_ALL(segment->range, segment);
}

static void request_segment(gpointer segment, G_GNUC_UNUSED gpointer unused) { request(segment); }

// Adds the next stretch of a large file, and says whether it all came. Any trouble is left to
// receive(), which goes on from where this got to.
static gboolean receive_in_segments(Transfer *whole) {
  const gint64 start = length_of(whole),
               size = MIN((whole->size - start + SEGMENTS - 1) / SEGMENTS, MOST_SEGMENT);
  g_autoptr(GPtrArray) segments = LIST_OF(segment_free);
  for (gint64 at = start; size >= LEAST_SEGMENT && at < whole->size && segments->len < SEGMENTS;
       at += size) {
    const gint64 length = MIN(size, whole->size - at);
    const Transfer segment = {
        .url = whole->url,
        .fd = memfd_create("segment", MFD_CLOEXEC),
        .size = length,
        .most = length,
        .range = g_strdup_printf("%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, at, at + length - 1)};
    g_ptr_array_add(segments, g_memdup2(&segment, sizeof segment));
  }
  parallel_each(segments, SEGMENTS, request_segment, NULL);
  FOR_EACH (Transfer, segment, segments) {
    g_autoptr(GBytes) bytes = segment->status == HTTP_PARTIAL ? content_of(segment, NULL) : NULL;
    if (!bytes || on_bytes((char *)g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes),
                           whole) != (size_t)segment->size)
      return FALSE;
  }
  return segments->len > 0;
}

// The content, if it is the right one.
static GBytes *checked(const Transfer *transfer, const char *sha256) {
  g_autoptr(GBytes) bytes = content_of(transfer, NULL);
  g_autofree char *digest =
      bytes ? digest_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
  return g_strcmp0(digest, sha256) ? NULL : g_steal_pointer(&bytes);
}

// A right file is never written to again, so its content stays good after the lock is gone.
static GBytes *complete(Transfer *transfer, const char *sha256, GError **error) {
  GBytes *bytes = checked(transfer, sha256);
  // What was there already may be at fault, so only a download from the start blames the server.
  for (gboolean afresh = FALSE; !bytes && !afresh;) {
    afresh = length_of(transfer) == 0;
    while (receive_in_segments(transfer)) {
    }
    if (length_of(transfer) < transfer->size && !receive(transfer, error))
      return NULL;
    bytes = checked(transfer, sha256);
    if (!bytes && !start_over(transfer, error))
      return NULL;
  }
  if (!bytes) {
    g_autofree char *url = download_public_url(transfer->url);
    error_set(error, "%s has the wrong SHA-256 and was discarded; try again, or use another mirror",
              url);
  }
  return bytes;
}

GBytes *download_file(const Download *download, const char *dir, GError **error) {
  if (!files_make_dir(dir, error))
    return NULL;
  // From here the file is reached only by its descriptor, so anyone may remove it at any time.
  g_autofree char *path = g_build_filename(dir, download->sha256, NULL);
  const int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, FILES_PLAIN);
  if (fd < 0)
    return error_null(error, "cannot write to %s: %s", path, g_strerror(errno));
  Transfer transfer = {
      .url = download->url, .fd = fd, .size = download->size, .most = download->size};
  GBytes *bytes = NULL;
  if (wait_for_lock(fd, path, error)) {
    bytes = complete(&transfer, download->sha256, error);
    if (length_of(&transfer) == 0)
      download_forget(download, dir);
    flock(fd, LOCK_UN); // the mapping would keep the lock after close()
  }
  close(fd);
  return bytes;
}

void download_forget(const Download *download, const char *dir) {
  g_autofree char *path = g_build_filename(dir, download->sha256, NULL);
  files_remove(path);
}
