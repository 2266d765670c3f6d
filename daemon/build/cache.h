// The compile cache. Objects are named by their content; entries by what was asked for. Anything
// here may be missing or damaged, and is then made again.
#pragma once

#include "base/common.h"

// Stores the bytes, and gives their digest. The caller frees it.
char *cache_put(const char *cache, GBytes *bytes, GError **error);

// The path of an intact object, or NULL. The caller frees it.
char *cache_object(const char *cache, const char *digest);

// An entry whose files, relative ones starting at `dir`, are all as they were. Otherwise NULL.
json_t *cache_find(const char *cache, const char *key, const char *dir);

// Stores `entry`, to be found while every one of `files` keeps its content or its absence.
void cache_store(const char *cache, const char *key, json_t *entry, const char *dir,
                 const GPtrArray *files);

void cache_forget(const char *cache, const char *key);
// The files that an entry depends on; none if there is no such entry.
GPtrArray *cache_files(const char *cache, const char *key);

// Waits until no other thread has claimed `key`, so that the same work is not done twice at once.
// The text must last until it is released.
void cache_claim(const char *key);
void cache_release(const char *key);

// Notes that a build tree was used. Only counting tells how much that has added.
void cache_note_tree(void);
#define CACHE_UNKNOWN_GROWTH (G_GINT64_CONSTANT(1) << 50)
// About how many bytes this process has added since the last call, or more than
// CACHE_UNKNOWN_GROWTH.
gint64 cache_take_growth(void);
