#include "build/cache.h"

#include "base/checksummed_file.h"
#include "base/digest_file.h"
#include "base/parallel.h"

#include <stdatomic.h>

enum { DISK_BLOCK = 4096 };

static atomic_llong growth;

static GSList *claimed; // keys
static GMutex claims_lock;
static GCond claim_released;

void cache_claim(const char *key) {
  HOLD(&claims_lock);
  while (g_slist_find_custom(claimed, key, (GCompareFunc)strcmp))
    g_cond_wait(&claim_released, &claims_lock);
  claimed = g_slist_prepend(claimed, (gpointer)key);
}

void cache_release(const char *key) {
  HOLD(&claims_lock);
  claimed = g_slist_remove(claimed, key);
  g_cond_broadcast(&claim_released);
}

void cache_note_tree(void) { growth |= CACHE_UNKNOWN_GROWTH; }

gint64 cache_take_growth(void) { return atomic_exchange(&growth, 0); }

static char *path_of(const char *cache, const char *kind, const char *name) {
  return g_strdup_printf("%s/%s/%.2s/%s", cache, kind, name, name);
}

char *cache_object(const char *cache, const char *digest) {
  g_autofree char *path = path_of(cache, "objects", digest);
  g_autofree char *found = digest_file(path);
  return !g_strcmp0(found, digest) ? g_steal_pointer(&path) : NULL;
}

char *cache_put(const char *cache, GBytes *bytes, GError **error) {
  gsize length = 0;
  const void *data = g_bytes_get_data(bytes, &length);
  g_autofree char *digest = digest_bytes(data, length);
  g_autofree char *present = cache_object(cache, digest);
  g_autofree char *path = path_of(cache, "objects", digest);
  if (present)
    return g_steal_pointer(&digest);
  growth += (gint64)length + DISK_BLOCK;
  return files_write(path, data, length, FILES_PLAIN, error) ? g_steal_pointer(&digest) : NULL;
}

static char *content_of(const char *path) {
  char *digest = digest_file(path);
  return digest ? digest : files_stamp(path);
}

// One digest of the result of `describe` for each file.
static char *state_of(const GPtrArray *files, const char *dir, char *(*describe)(const char *)) {
  g_autoptr(GPtrArray) states = list_new();
  FOR_EACH (char, file, files) {
    g_autofree char *below = *file == '/' ? NULL : g_strconcat(dir, "/", file, NULL);
    g_ptr_array_add(states, describe(below ? below : file));
  }
  return digest_list(states);
}

static json_t *read_entry(const char *cache, const char *key) {
  g_autofree char *path = path_of(cache, "entries", key);
  g_autofree char *text = checksummed_file_read(path, key);
  return text ? json_loads(text, 0, NULL) : NULL;
}

json_t *cache_find(const char *cache, const char *key, const char *dir) {
  g_autoptr(json_t) entry = read_entry(cache, key);
  if (!entry)
    return NULL;
  g_autoptr(GPtrArray) files = list_split(json_get_text(entry, "files"), "\n");
  g_autofree char *stamps = state_of(files, dir, files_stamp);
  if (!strcmp(stamps, json_get_text(entry, "stamps")))
    return g_steal_pointer(&entry);
  g_autofree char *contents = state_of(files, dir, content_of);
  return !strcmp(contents, json_get_text(entry, "contents")) ? g_steal_pointer(&entry) : NULL;
}

void cache_store(const char *cache, const char *key, json_t *entry, const char *dir,
                 const GPtrArray *files) {
  g_autofree char *names = list_join(files, "\n");
  if (!g_utf8_validate(names, -1, NULL))
    return;
  g_autofree char *stamps = state_of(files, dir, files_stamp);
  g_autofree char *contents = state_of(files, dir, content_of);
  json_object_set_new(entry, "files", json_text(names));
  json_object_set_new(entry, "stamps", json_text(stamps));
  json_object_set_new(entry, "contents", json_text(contents));
  g_autofree char *body = json_line(entry);
  g_autofree char *path = path_of(cache, "entries", key);
  growth += (gint64)strlen(body) + DISK_BLOCK;
  checksummed_file_write(path, key, body, NULL); // failing costs only a later compile
}

GPtrArray *cache_files(const char *cache, const char *key) {
  g_autoptr(json_t) entry = read_entry(cache, key);
  return list_split(json_get_text(entry, "files"), "\n");
}

void cache_forget(const char *cache, const char *key) {
  g_autofree char *path = path_of(cache, "entries", key);
  files_remove(path);
}
