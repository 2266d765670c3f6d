// Files and directories. Returned strings and lists are the caller's to free.
#pragma once

#include <glib.h>

enum { FILES_PLAIN = 0644, FILES_EXECUTABLE = 0755, FILES_MOST_MIB = 1024 };

gboolean files_make_dir(const char *path, GError **error);

// Creates the parent directories; a reader sees the old file or the new one, never a part.
gboolean files_write(const char *path, const void *bytes, gsize length, int mode, GError **error);

// FALSE, with errno set, unless all of it was written.
gboolean files_write_all(int fd, const char *bytes, gsize length);

// The content of a file or a pipe, with a zero after it. More than `most_mib` is refused.
char *files_read(const char *path, guint most_mib, gsize *length, GError **error);

// Reads and normalises a file that people edit. Refuses UTF-16 and binary files.
char *files_read_text(const char *path, GError **error);

// A note is a small text file `name` in `dir`. Reading gives NULL if there is none.
gboolean files_write_note(const char *dir, const char *name, const char *text, GError **error);
char *files_read_note(const char *dir, const char *name);

// The copy is executable.
gboolean files_copy(const char *from, const char *to, GError **error);

// Copies a file of any size with its permissions, in place of whatever is at `to`. The copy gets
// the modification time `modified`, in microseconds since 1970.
gboolean files_clone(const char *from, const char *to, gint64 modified, GError **error);
// Whether a file holds these bytes anywhere.
gboolean files_contains(const char *path, const char *text);
// Makes `path` a symbolic link, and its parent directories. One that is there already is kept.
gboolean files_link(const char *target, const char *path, GError **error);

// Removes a file or a tree, without following symbolic links. Best effort.
void files_remove(const char *path);

gboolean files_is_dir(const char *path);
gboolean files_is_file(const char *path);

// Whether `path` is `dir` or lies below it, judged by their text.
gboolean files_is_under(const char *path, const char *dir);

// The absolute path without symbolic links, or NULL when there is no such file.
char *files_resolve(const char *path);

// The names in a directory, sorted. Empty when it cannot be read.
GPtrArray *files_list(const char *dir);

// The sorted paths, relative to `dir`, of the files below it, but for files_is_litter().
GPtrArray *files_walk(const char *dir);

// The same for everything below it, each directory before what is in it. No link is followed.
GPtrArray *files_walk_all(const char *dir);
// Whether a name is hidden, or is an editor's or Python's by-product.
gboolean files_is_litter(const char *name);

// Adds the paths that match `pattern` below `dir`, whose own text is taken literally.
void files_glob(GPtrArray *paths, const char *dir, const char *pattern);

// The same, but adds the real path of each match, and only if `into` does not have it yet.
void files_glob_resolved(GPtrArray *into, const char *root, const char *pattern);

// The first path below `dir` that matches one of the space-separated patterns, or NULL.
char *files_first(const char *dir, const char *patterns);

// Text that changes whenever the file does: "absent", "directory", or its inode, size and times.
char *files_stamp(const char *path);

// A file or a tree that may be removed to make room.
typedef struct {
  const char *path;
  gint64 used; // microseconds since 1970
  gint64 bytes;
} Evictable;
void files_sort_by_use(GArray *evictables); // the least recently used first

// A time of `struct stat` in microseconds since 1970.
#define FILES_TIME(time) ((time).tv_sec * G_USEC_PER_SEC + (time).tv_nsec / 1000)

// What a file or a tree takes on its disk, and what is left on the disk that `path` lies on.
gint64 files_size(const char *path);
gint64 files_room(const char *path);
