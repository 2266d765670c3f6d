// A folder with a probe.* in it is one probe, and any other folder is searched. A .cu, .ptx, .py or
// .sh file at the top is always a probe. Any other source is one unless it is a helper: another
// probe includes or names it, and it does not stand by itself. No file is dropped in silence but
// helpers, hidden files, litter and documentation.
#include "probe/scan.h"

#include "probe/flags.h"
#include "probe/load.h"

#include <unistd.h>

#define DIRECTIVE_LINE "(?i)^\\W*probe\\.(?!(cu|ptx|py|sh|c|cc|cpp|cxx):)[a-z-]+\\h*:"
#define HEADER "(?i)\\.(cuh|h|hh|hpp|hxx|inl|inc)$"
#define BACKUP                                                                                     \
  "(?i)\\.(bak|orig|rej|sw[op]|tmp|pyc)$|^(Thumbs\\.db|desktop\\.ini)$|:Zone\\.Identifier$"
#define SWITCHED_OFF "(?i)\\.(disabled|off|old|skip)$"
#define OTHER_CODE                                                                                 \
  "(?i)\\.(cu|cpp|cc|c|ptx|py|sh)(\\.txt|\\h+)$|\\.(c\\+\\+|cuda|cuf|f90|bash|zsh|ipynb|jl)$"
#define DOCUMENTATION                                                                              \
  "(?i)\\.(md|markdown|rst|adoc|pdf)$|^(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CODEOWNERS)\\b"
#define NOT_FOR_PROBES "CMakeCache.txt pyvenv.cfg conda-meta cubisect.db CACHEDIR.TAG"

enum { LARGEST_READ_MIB = 4 };

typedef struct {
  char *path, *name;
  guint depth;
  gboolean certain; // it is a probe even if another probe uses it
} Found;

typedef struct {
  Scan *scan;
  GPtrArray *found;        // Found: what may be a probe
  GPtrArray *others;       // the paths of the other files
  GHashTable *visited;     // real paths of folders, since links may lead to one twice
  GHashTable *used;        // real paths of the files that probes use
  GHashTable *linked;      // those of them that flags name as further sources
  GPtrArray *include_dirs; // real paths of the folders that probes take headers from
} Scanner;

static void found_free(Found *found) { FREE_ALL(found->path, found->name, found); }

static void walk(Scanner *scanner, const char *dir, guint depth) {
  char *real = files_resolve(dir);
  if (!real || !g_hash_table_add(scanner->visited, real) || !files_is_dir(dir))
    return;
  g_autofree char *mark = depth ? files_first(dir, NOT_FOR_PROBES) : NULL;
  if (mark) {
    list_addf(scanner->scan->left_out, "%s is left out: it has a %s, so a tool made it", dir,
              strrchr(mark, '/') + 1);
    return;
  }
  if (access(dir, R_OK | X_OK) != 0)
    list_addf(scanner->scan->problems, "%s:1: this folder cannot be read; fix its permissions",
              dir);
  g_autoptr(GPtrArray) entries = files_list(dir);
  FOR_EACH (char, entry, entries) {
    if (files_is_litter(entry) || (depth && !strcmp(entry, "__init__.py")))
      continue;
    g_autofree char *path = g_build_filename(dir, entry, NULL);
    char *name = probe_name_of(path);
    if (name) {
      const gboolean certain = files_is_dir(path) || (!depth && !probe_is_host_source(entry));
      g_ptr_array_add(scanner->found,
                      STRUCT_NEW(Found, g_steal_pointer(&path), name, depth, certain));
    } else if (files_is_dir(path)) {
      walk(scanner, path, depth + 1);
    } else if (!text_matches(BACKUP, entry) && !text_matches(DOCUMENTATION, entry)) {
      list_add(scanner->others, path);
    }
  }
}

static int by_name(gconstpointer left, gconstpointer right) {
  const Found *a = *(Found *const *)left, *b = *(Found *const *)right;
  if (strcmp(a->name, b->name) != 0)
    return strcmp(a->name, b->name);
  if (a->depth != b->depth)
    return a->depth < b->depth ? -1 : 1;
  if (a->certain != b->certain)
    return a->certain ? -1 : 1;
  return strcmp(a->path, b->path);
}

static char *real_path(const char *name, const char *dir) {
  g_autofree char *path = g_canonicalize_filename(name, dir);
  char *real = files_resolve(path);
  return real ? real : g_steal_pointer(&path);
}

// The text of a file, or "" if it is large, binary or no ordinary file.
static char *text_of(const char *path) {
  gsize length = 0;
  g_autofree char *bytes =
      files_is_file(path) ? files_read(path, LARGEST_READ_MIB, &length, NULL) : NULL;
  return bytes && !memchr(bytes, 0, length) ? text_normalise(bytes, length) : g_strdup("");
}

// A malformed probe has no list of files, so take those beside it that it mentions.
static void note_what_it_mentions(Scanner *scanner, const char *path) {
  g_autofree char *text = text_of(path);
  g_autofree char *dir = g_path_get_dirname(path);
  g_autofree char *real_dir = real_path(dir, NULL);
  g_autoptr(GPtrArray) names = text_capture_all("(?<![\\w./-])([\\w./-]+\\.\\w+)", text);
  FOR_EACH (char, name, names)
    if (!g_str_has_suffix(path, name))
      g_hash_table_add(scanner->used, real_path(name, real_dir));
}

static void note_what_it_uses(Scanner *scanner, const char *path) {
  g_autoptr(Probe) probe = probe_load(path, NULL, NULL);
  if (!probe) {
    note_what_it_mentions(scanner, path);
    return;
  }
  for (guint i = 1; i < probe->files->len; i++)
    g_hash_table_add(scanner->used, real_path(probe->files->pdata[i], probe->dir));
  FOR_EACH (Variant, variant, probe->variants) {
    for (guint i = 0; i < variant->flags->len; i++)
      if (flags_is_input(variant->flags, i))
        g_hash_table_add(scanner->linked, real_path(variant->flags->pdata[i], probe->dir));
    g_autoptr(GPtrArray) dirs = flags_values(variant->flags, FLAGS_INCLUDE_DIR);
    FOR_EACH (char, dir, dirs) {
      g_autofree char *real = real_path(dir, probe->dir);
      if (!files_is_under(probe->dir, real))
        list_add_once(scanner->include_dirs, real);
    }
  }
}

static gboolean is_helper(const Scanner *scanner, const Found *found) {
  g_autofree char *real = found->certain ? NULL : real_path(found->path, NULL);
  if (!real || !g_hash_table_contains(scanner->used, real))
    return FALSE;
  g_autofree char *text = text_of(real);
  if (text_matches(DIRECTIVE_LINE, text))
    return FALSE;
  if (g_hash_table_contains(scanner->linked, real))
    return TRUE;
  // One probe may include another whole, to try it with a macro defined.
  g_autoptr(Probe) probe = probe_load(found->path, NULL, NULL);
  return !probe || probe->kind->job == JOB_MODULE;
}

static gboolean is_in_library(const Scanner *scanner, const char *real) {
  FOR_EACH (char, dir, scanner->include_dirs)
    if (files_is_under(real, dir))
      return TRUE;
  return FALSE;
}

static gboolean looks_like_probe(const char *path, const char *name) {
  if (text_matches(SWITCHED_OFF, name))
    return FALSE;
  g_autofree char *text = text_of(path);
  if (text_matches(OTHER_CODE, name) || text_matches(DIRECTIVE_LINE, text))
    return TRUE;
  // Logs quote code, and headers hold it for others.
  return !text_matches(HEADER "|\\.(log|out|err|patch|diff)$", name) &&
         text_matches("\\A#!|^(extern \"C\" )?__global__\\s|^int\\s+main\\s*\\(", text);
}

static void place_other(Scanner *scanner, const char *path) {
  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *real = real_path(path, NULL);
  if (g_hash_table_contains(scanner->used, real) || is_in_library(scanner, real))
    return;
  if (looks_like_probe(path, name))
    list_addf(scanner->scan->problems,
              "%s:1: this looks like a probe, but is not run; end its name in " PROBE_EXTENSIONS
              ", or move it out of the probes directory",
              path);
  else if (!g_file_test(path, G_FILE_TEST_EXISTS))
    list_addf(scanner->scan->left_out, "%s is left out: it is a link to nothing", path);
  else if (text_matches(SWITCHED_OFF, name))
    list_addf(scanner->scan->left_out, "%s is left out: its name switches it off", path);
  else if (!text_matches("(?i)(?<!CMakeLists)\\.txt$", name))
    list_addf(scanner->scan->left_out,
              "%s is left out: no probe uses it, and a probe's name ends in " PROBE_EXTENSIONS,
              path);
}

Scan *scan_probes(const char *dir, gboolean with_messages) {
  Scan *scan =
      STRUCT_NEW(Scan, .paths = list_new(), .left_out = list_new(), .problems = list_new());
  g_autoptr(GPtrArray) found = LIST_OF(found_free);
  g_autoptr(GPtrArray) others = list_new();
  g_autoptr(GPtrArray) include_dirs = list_new();
  g_autoptr(GHashTable) visited = TABLE_OF(NULL);
  g_autoptr(GHashTable) used = TABLE_OF(NULL);
  g_autoptr(GHashTable) linked = TABLE_OF(NULL);
  Scanner scanner = {scan, found, others, visited, used, linked, include_dirs};
  walk(&scanner, dir, 0);
  g_ptr_array_sort(found, by_name);
  if (!with_messages)
    g_ptr_array_set_size(others, 0);

  gboolean may_have_helpers = others->len > 0;
  FOR_EACH (Found, each, found)
    may_have_helpers |= !each->certain;
  for (guint i = 0; may_have_helpers && i < found->len; i++)
    note_what_it_uses(&scanner, ((Found *)found->pdata[i])->path);
  FOR_EACH (Found, each, found)
    if (!is_helper(&scanner, each))
      list_add(scan->paths, each->path);
  FOR_EACH (char, path, others)
    place_other(&scanner, path);
  return scan;
}

void scan_free(Scan *scan) {
  if (!scan)
    return;
  UNREF_LISTS(scan->paths, scan->left_out, scan->problems);
  g_free(scan);
}
