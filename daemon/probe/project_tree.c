// Only code makes up a project's identity. People write logs, packs and reports into their tree
// between two commands, and those must not turn it into another probe.
#include "probe/project_tree.h"

#include "base/digest.h"
#include "base/digest_file.h"
#include "base/stop.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const code_suffixes[] = {
    ".cu",  ".cuh",   ".c",   ".cc",  ".cpp",  ".cxx", ".h",     ".hh", ".hpp", ".hxx",
    ".inl", ".inc",   ".ipp", ".tpp", ".f90",  ".cuf", ".rs",    ".py", ".pyx", ".pxd",
    ".sh",  ".cmake", ".mk",  ".in",  ".toml", ".cfg", ".build", NULL};
static const char *const code_names[] = {"Makefile",          "GNUmakefile", "CMakeLists.txt",
                                         "CMakePresets.json", "configure",   NULL};
static const char *const built_suffixes[] = {".o",      ".obj", ".a", ".so",  ".cubin",
                                             ".fatbin", ".ptx", ".d", ".gch", NULL};
static const char *const never_copied[] = {".git",
                                           ".hg",
                                           ".svn",
                                           "__pycache__",
                                           ".pytest_cache",
                                           ".ninja_log",
                                           ".ninja_deps",
                                           "CMakeFiles",
                                           "CMakeCache.txt",
                                           "cmake_install.cmake",
                                           "CTestTestfile.cmake",
                                           NULL};

static void entry_free(TreeEntry *entry) {
  FREE_ALL(entry->name, entry->path, entry->state, entry);
}

void project_tree_free(ProjectTree *tree) {
  if (!tree)
    return;
  g_hash_table_unref(tree->by_name);
  UNREF_LISTS(tree->entries, tree->build_dirs);
  FREE_ALL(tree->root, tree->digest, tree);
}

gboolean project_tree_is_binary(const char *path) {
  Elf64_Ehdr header = {0};
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  const gboolean is_whole = fd >= 0 && read(fd, &header, sizeof header) == sizeof header;
  if (fd >= 0)
    close(fd);
  return is_whole && !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_type != ET_REL &&
         header.e_machine != EM_CUDA;
}

static EntryType type_of_file(const char *path, const char *name, const struct stat *info) {
  const char *suffix = strrchr(name, '.');
  if (*name != '.' && (text_index(suffix, code_suffixes) >= 0 || text_index(name, code_names) >= 0))
    return ENTRY_CODE;
  if (text_index(suffix, built_suffixes) >= 0 || strstr(name, ".so.") ||
      ((info->st_mode & S_IXUSR) && project_tree_is_binary(path)))
    return ENTRY_BUILT;
  return ENTRY_OTHER;
}

static void add_entry(ProjectTree *tree, const char *name, EntryType type, char *state) {
  TreeEntry *entry =
      STRUCT_NEW(TreeEntry, g_strdup(name), g_build_filename(tree->root, name, NULL), type, state);
  g_ptr_array_add(tree->entries, entry);
  g_hash_table_insert(tree->by_name, entry->name, entry);
}

static gboolean is_left_out(const char *name, const GPtrArray *beside) {
  // In a build within the source tree, CMake has written the Makefile too.
  if (!strcmp(name, "Makefile") || !strcmp(name, "build.ninja"))
    return list_has(beside, "CMakeFiles");
  return g_strv_contains(never_copied, name) || g_str_has_prefix(name, ".cubisect-") ||
         g_str_has_suffix(name, ".pack") || g_str_has_suffix(name, ".pack.results");
}

static gboolean is_build_directory(const char *name, const GPtrArray *names) {
  return (list_has(names, "CMakeCache.txt") && !list_has(names, "CMakeLists.txt")) ||
         list_has(names, "meson-private") ||
         (strstr(name, ".linux-") && text_matches("(^|/)(lib|temp|bdist)\\.linux-[^/]*$", name));
}

// What `isolate` and `reduce` have made of the project is no part of it.
static gboolean is_isolated_probe(const char *name) {
  return strstr(name, PROJECT_ISOLATED) &&
         text_matches(PROJECT_ISOLATED "(-\\d+|-reduced)*$", name);
}

static void add_below(ProjectTree *tree, const char *below, const GPtrArray *names);

static void add_directory(ProjectTree *tree, const char *name, const char *path) {
  g_autoptr(GPtrArray) names = files_list(path);
  if (list_has(names, "pyvenv.cfg") || list_has(names, "conda-meta")) {
    add_entry(tree, name, ENTRY_LINK, g_strdup(path)); // an environment is used where it lies
  } else if (is_build_directory(name, names)) {
    list_add(tree->build_dirs, name);
  } else if (!list_has(names, "CACHEDIR.TAG") && !list_has(names, "cubisect.db") &&
             !is_isolated_probe(name)) {
    add_entry(tree, name, ENTRY_DIRECTORY, g_strdup(""));
    add_below(tree, name, names);
  }
}

static void add_below(ProjectTree *tree, const char *below, const GPtrArray *names) {
  FOR_EACH (char, each, names) {
    g_autofree char *name = g_build_filename(below, each, NULL);
    g_autofree char *path = g_build_filename(tree->root, name, NULL);
    struct stat info;
    if (stop_requested() || is_left_out(each, names) || lstat(path, &info) != 0)
      continue;
    char *target = S_ISLNK(info.st_mode) ? g_file_read_link(path, NULL) : NULL;
    if (target) {
      add_entry(tree, name, ENTRY_LINK, target);
    } else if (S_ISDIR(info.st_mode)) {
      add_directory(tree, name, path);
    } else if (S_ISREG(info.st_mode) && (info.st_mode & S_IROTH || access(path, R_OK) == 0)) {
      const EntryType type = type_of_file(path, each, &info);
      add_entry(tree, name, type, type == ENTRY_CODE ? NULL : files_stamp(path));
    }
  }
}

static void digest_code(ProjectTree *tree) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new();
  FOR_EACH (TreeEntry, entry, tree->entries)
    if (entry->type == ENTRY_CODE)
      g_ptr_array_add(paths, entry->path);
  g_autoptr(GPtrArray) digests = digest_files(paths, tree->root);
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  guint next = 0;
  FOR_EACH (TreeEntry, entry, tree->entries) {
    if (entry->type != ENTRY_CODE)
      continue;
    entry->state = g_strdup(digests->pdata[next++]);
    g_ptr_array_add(parts, entry->name);
    g_ptr_array_add(parts, entry->state);
  }
  tree->digest = digest_list(parts);
}

ProjectTree *project_tree_read(const char *root, GError **error) {
  if (!files_is_dir(root))
    return error_null(error, "the project's directory %s is gone", root);
  if (!strcmp(root, "/") || !strcmp(root, g_get_home_dir()))
    return error_null(
        error, "%s would be copied for each version; run this in the project's own directory",
        root);
  g_autoptr(GPtrArray) names = files_list(root);
  if (is_build_directory("", names))
    return error_null(
        error,
        "%s is a build directory; run this in the project's source directory, and give --build",
        root);
  g_autoptr(ProjectTree) tree =
      STRUCT_NEW(ProjectTree, .root = g_strdup(root), .entries = LIST_OF(entry_free),
                 .by_name = g_hash_table_new(g_str_hash, g_str_equal), .build_dirs = list_new());
  add_below(tree, "", names);
  digest_code(tree);
  return stop_requested() ? error_null(error, "stopped") : g_steal_pointer(&tree);
}
