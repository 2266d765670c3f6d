#include "catalog/commit_stamp.h"

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

#define HASH "([0-9a-fA-F]{7,40})"
#define ASSIGNED                                                                                   \
  "^(?:_git_commit_hash|git_version|__commit__)\\h*(?::[^=\\n]*)?=\\h*[\"']" HASH "[\"']"

static void add_stamps(GPtrArray *stamps, const char *prefix, const char *files,
                       const char *pattern) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, prefix, files);
  FOR_EACH (char, path, paths) {
    g_autofree char *text = files_read_text(path, NULL);
    g_autofree char *stamp = text ? text_capture(pattern, text, 1) : NULL;
    if (stamp)
      list_add_once(stamps, stamp);
  }
}

GPtrArray *commit_stamp_read(const char *prefix) {
  GPtrArray *stamps = list_new();
  add_stamps(stamps, prefix, "COMMIT", "\\A\\s*" HASH "\\s*\\z");
  add_stamps(stamps, prefix, "{,lib/python3*/site-packages/}*/{,_src/}{config,version,_version}.py",
             ASSIGNED);
  return stamps;
}
