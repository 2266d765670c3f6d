// Files keep their places within a few roots: the probe's directory and its include directories,
// each raised as far as any #include "../" from it reaches. A root is copied under its own last
// name, so nothing is left of the path above it. The main source goes to the top.
#include "probe/probe_copy.h"

#include "probe/directives.h"
#include "probe/flags.h"
#include "probe/source.h"

#define OF_THE_SYSTEM "^/(usr/(local/)?include|usr/lib(64|exec)?/gcc|opt/rh|etc|lib|lib64|bin)(/|$)"
#define PLACE_HOLDER ".keep" // in a directory that is only passed through

struct ProbeCopy {
  const Probe *probe;
  GPtrArray *paths;         // absolute; the main source first
  GPtrArray *roots, *names; // of the directories that are copied, there and here
  GPtrArray *files;
  gboolean is_moved; // whether any of its files has another name here
};

CopiedFile *copied_file_new(const char *name, const void *bytes, gsize length) {
  return STRUCT_NEW(CopiedFile, g_strdup(name), g_bytes_new(bytes, length));
}

void copied_file_free(CopiedFile *file) {
  g_bytes_unref(file->bytes);
  FREE_ALL(file->name, file);
}

char *copied_file_text(const CopiedFile *file) {
  gsize length = 0;
  const char *data = g_bytes_get_data(file->bytes, &length);
  if (!length)
    return g_strdup("");
  return g_utf8_validate_len(data, length, NULL) ? g_strndup(data, length) : NULL;
}

gboolean copied_files_write(const GPtrArray *files, const char *dir, GError **error) {
  FOR_EACH (CopiedFile, file, files) {
    g_autofree char *path = g_build_filename(dir, file->name, NULL);
    if (!files_write(path, g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes),
                     FILES_PLAIN, error))
      return FALSE;
  }
  return TRUE;
}

void probe_copy_free(ProbeCopy *copy) {
  if (!copy)
    return;
  UNREF_LISTS(copy->paths, copy->roots, copy->names, copy->files);
  g_free(copy);
}

GPtrArray *probe_copy_files(const ProbeCopy *copy) { return copy->files; }

static gboolean is_under_any(const char *path, const GPtrArray *dirs) {
  FOR_EACH (char, dir, dirs)
    if (files_is_under(path, dir))
      return TRUE;
  return FALSE;
}

// The absolute include directories: those of a toolkit, or else the others.
static GPtrArray *include_dirs(const Probe *probe, gboolean of_toolkit) {
  GPtrArray *dirs = list_new();
  FOR_EACH (Variant, variant, probe->variants) {
    g_autoptr(GPtrArray) given = flags_values(variant->flags, FLAGS_INCLUDE_DIR);
    FOR_EACH (char, each, given) {
      g_autofree char *dir = g_canonicalize_filename(each, probe->dir);
      if (!text_matches(OF_THE_SYSTEM, dir) && flags_is_toolkit_dir(dir) == of_toolkit)
        list_add_once(dirs, dir);
    }
  }
  return dirs;
}

static void list_paths(ProbeCopy *copy, const GPtrArray *also_read, const GPtrArray *own_dirs) {
  const Probe *probe = copy->probe;
  g_autoptr(GPtrArray) toolkit_dirs = include_dirs(probe, TRUE);
  g_autoptr(GHashTable) listed = TABLE_OF(NULL);
  const GPtrArray *lists[] = {probe->files, also_read};
  for (size_t i = 0; i < G_N_ELEMENTS(lists) && lists[i]; i++) {
    FOR_EACH (char, name, lists[i]) {
      g_autofree char *path = g_canonicalize_filename(name, probe->dir);
      // A compile also reads its tools, and the toolkit's headers by paths of its own.
      const gboolean is_own = !copy->paths->len || (!text_matches(OF_THE_SYSTEM, path) &&
                                                    !is_under_any(path, toolkit_dirs) &&
                                                    (!i || is_under_any(path, own_dirs)));
      if (is_own && files_is_file(path) && g_hash_table_add(listed, g_strdup(path)))
        list_add(copy->paths, path);
    }
  }
}

static void add_root(ProbeCopy *copy, const char *dir) {
  if (is_under_any(dir, copy->roots))
    return;
  REMOVE_IF(char, root, copy->roots, files_is_under(root, dir));
  list_add(copy->roots, dir);
}

// Adds the directory that an #include which climbs out of `dir` stays within, if it finds its file.
static void add_root_of_include(ProbeCopy *copy, const char *dir, const char *include) {
  g_autofree char *target = g_canonicalize_filename(include, dir);
  g_autofree char *climb = text_capture("^(\\./)?(\\.\\./)+", include, 0);
  g_autofree char *root = g_canonicalize_filename(climb, dir);
  if (list_has(copy->paths, target))
    add_root(copy, root);
}

static void find_roots(ProbeCopy *copy, const GPtrArray *own_dirs) {
  add_root(copy, copy->probe->dir);
  FOR_EACH (char, path, copy->paths) {
    g_autofree char *dir = g_path_get_dirname(path);
    add_root(copy, dir);
    FOR_EACH (char, include_dir, own_dirs)
      if (files_is_under(path, include_dir))
        add_root(copy, include_dir);
    g_autofree char *raw = files_read_text(path, NULL);
    g_autofree char *text = g_utf8_make_valid(raw ? raw : "", -1);
    g_autoptr(GPtrArray) climbing =
        text_capture_all("^\\h*#\\h*include\\h*[<\"]((?:\\./)?\\.\\./[^>\"\\n]+)", text);
    FOR_EACH (char, include, climbing) {
      add_root_of_include(copy, dir, include);
      FOR_EACH (char, include_dir, own_dirs)
        add_root_of_include(copy, include_dir, include);
    }
  }
}

static void name_roots(ProbeCopy *copy) {
  const char *own = copy->probe->dir;
  g_autoptr(GPtrArray) taken = list_new();
  FOR_EACH (char, name, copy->probe->files)
    g_ptr_array_add(taken, g_strndup(name, strcspn(name, "/")));
  FOR_EACH (char, root, copy->roots) {
    g_autofree char *last = g_path_get_basename(root);
    g_strcanon(last, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '_');
    char *name = g_strdup(!strcmp(root, own) ? "." : last);
    for (guint number = 2; list_has(taken, name); number++) {
      g_free(name);
      name = g_strdup_printf("%s-%u", last, number);
    }
    list_add(taken, name);
    g_ptr_array_add(copy->names, name);
    copy->is_moved |= strcmp(root, own) != 0;
  }
}

// The name here of a file or a directory, or NULL if it lies in no root.
static char *name_here(const ProbeCopy *copy, const char *given) {
  g_autofree char *path = g_canonicalize_filename(given, copy->probe->dir);
  for (guint i = 0; i < copy->roots->len; i++) {
    if (!files_is_under(path, copy->roots->pdata[i]))
      continue;
    const char *rest = path + strlen(copy->roots->pdata[i]);
    const gboolean is_at_top = !strcmp(copy->names->pdata[i], ".") && *rest;
    return is_at_top ? g_strdup(rest + 1) : g_build_filename(copy->names->pdata[i], rest, NULL);
  }
  return NULL;
}

static void add_text(ProbeCopy *copy, const char *name, const char *given) {
  g_autofree char *text = g_strdup(given);
  g_autoptr(GPtrArray) absolute = text_capture_all("^\\h*#\\h*include\\h*[<\"](/[^>\"\\n]+)", text);
  FOR_EACH (char, path, absolute) {
    g_autofree char *here = name_here(copy, path);
    g_autofree char *before = here ? text : NULL;
    if (here)
      text = text_replace(before, path, here);
    copy->is_moved |= here != NULL;
  }
  g_ptr_array_add(copy->files, copied_file_new(name, text, strlen(text)));
}

static gboolean read_files(ProbeCopy *copy, const GPtrArray *own_dirs, GError **error) {
  const Probe *probe = copy->probe;
  g_autofree char *code = NULL;
  g_free(directives_lift(probe, &(Overrides){0}, 0, &code));
  add_text(copy, probe->file, code + strspn(code, "\n"));
  for (guint i = 1; i < copy->paths->len; i++) {
    const char *path = copy->paths->pdata[i];
    g_autofree char *name = name_here(copy, path);
    g_autoptr(GBytes) bytes = source_read(probe, path, error);
    if (!bytes)
      return FALSE;
    g_autofree char *text = copied_file_text(&(CopiedFile){name, bytes});
    // A recording, and the data that an argument names, are looked for beside the main source.
    const gboolean is_data = files_is_under(path, probe->dir) && !source_is_code(path) &&
                             (probe->replay || probe->args->len);
    if (text && !is_data)
      add_text(copy, name, text);
    else
      g_ptr_array_add(copy->files,
                      STRUCT_NEW(CopiedFile,
                                 g_strdup(is_data ? path + strlen(probe->dir) + 1 : name),
                                 g_bytes_ref(bytes)));
  }
  g_autoptr(GPtrArray) dirs = list_copy(own_dirs);
  list_add_once(dirs, probe->dir);
  FOR_EACH (char, dir, dirs) {
    g_autofree char *name = name_here(copy, dir);
    gboolean is_empty = name && strcmp(name, ".") != 0 && files_is_dir(dir);
    FOR_EACH (CopiedFile, file, copy->files)
      is_empty = is_empty && !files_is_under(file->name, name);
    g_autofree char *holder = is_empty ? g_build_filename(name, PLACE_HOLDER, NULL) : NULL;
    if (holder)
      add_text(copy, holder, "");
  }
  return TRUE;
}

ProbeCopy *probe_copy_new(const Probe *probe, const GPtrArray *also_read, GError **error) {
  g_autoptr(ProbeCopy) copy =
      STRUCT_NEW(ProbeCopy, .probe = probe, .paths = list_new(), .roots = list_new(),
                 .names = list_new(), .files = LIST_OF(copied_file_free));
  g_autoptr(GPtrArray) own_dirs = include_dirs(probe, FALSE);
  list_paths(copy, also_read, own_dirs);
  if (!copy->paths->len)
    return error_null(error, "%s is gone", probe->path);
  find_roots(copy, own_dirs);
  name_roots(copy);
  FOR_EACH (Variant, variant, probe->variants) {
    g_autoptr(GPtrArray) given =
        flags_values(variant->flags, FLAGS_INCLUDE_DIR " " FLAGS_INCLUDE_FILE);
    FOR_EACH (char, place, given)
      copy->is_moved |= g_path_is_absolute(place) || strstr(place, "..");
  }
  return read_files(copy, own_dirs, error) ? g_steal_pointer(&copy) : NULL;
}

static void add_moved_group(const ProbeCopy *copy, GPtrArray *moved, const GPtrArray *group) {
  const gboolean is_dir = flags_group_is(group, FLAGS_INCLUDE_DIR);
  const gboolean is_input = flags_is_input(group, 0);
  if (!is_dir && !is_input && !flags_group_is(group, FLAGS_INCLUDE_FILE)) {
    list_extend(moved, group);
    return;
  }
  g_autofree char *option = text_capture("^(-I|[^=]+)", group->pdata[0], 1);
  g_autoptr(GPtrArray) values = is_input ? list_copy(group) : flags_values(group, option);
  const char *place = values->pdata[0];
  g_autofree char *path = g_canonicalize_filename(place, copy->probe->dir);
  g_autofree char *here = is_dir || list_has(copy->paths, path) ? name_here(copy, path) : NULL;
  if (is_dir && !here && !text_matches(OF_THE_SYSTEM, path))
    return;
  // NVRTC takes an option and its value only as one word.
  const char *joint = !strcmp(option, "-I") ? "" : "=";
  list_addf(moved, "%s%s%s", is_input ? "" : option, is_input ? "" : joint, here ? here : place);
}

// The main source looks beside its old place first, and any file may name another from the top.
static GPtrArray *moved_flags(const ProbeCopy *copy, const GPtrArray *flags, gboolean are_first) {
  GPtrArray *moved = list_new();
  g_autofree char *own = name_here(copy, ".");
  if (are_first && strcmp(own, ".") != 0)
    list_addf(moved, "-I%s", own);
  g_autoptr(GPtrArray) groups = flags_groups(flags);
  FOR_EACH (GPtrArray, group, groups)
    add_moved_group(copy, moved, group);
  if (are_first)
    list_add_once(moved, "-I.");
  return moved;
}

static gboolean needs_other_flags(const ProbeCopy *copy) {
  return copy->is_moved && copy->probe->language == LANGUAGE_CUDA;
}

GPtrArray *probe_copy_flags(const ProbeCopy *copy, const GPtrArray *flags) {
  return needs_other_flags(copy) ? moved_flags(copy, flags, TRUE) : list_copy(flags);
}

char *probe_copy_directives(const ProbeCopy *copy, const Overrides *overrides) {
  const Probe *probe = copy->probe;
  const guint of_flags = 1U << KEY_FLAGS | 1U << KEY_VARIANT | 1U << KEY_ARGS;
  g_autofree char *lifted =
      directives_lift(probe, overrides, needs_other_flags(copy) ? of_flags : 0, NULL);
  GString *text = g_string_new(lifted);
  if (!needs_other_flags(copy))
    return g_string_free(text, FALSE);
  g_autoptr(GPtrArray) shared = moved_flags(copy, probe->flags, TRUE);
  directives_add_words(text, KEY_FLAGS, shared);
  directives_add_words(text, KEY_ARGS, probe->args);
  FOR_EACH (Variant, variant, probe->variants) {
    g_autoptr(GPtrArray) own = list_copy(variant->flags);
    g_ptr_array_remove_range(own, 0, probe->flags->len);
    g_autoptr(GPtrArray) words = moved_flags(copy, own, FALSE);
    g_ptr_array_insert(words, 0, g_strdup(variant->name));
    if (probe->variants->len > 1 || strcmp(variant->name, "default") != 0 || words->len > 1)
      directives_add_words(text, KEY_VARIANT, words);
  }
  return g_string_free(text, FALSE);
}

char *probe_copy_source(const ProbeCopy *copy) {
  if (!needs_other_flags(copy))
    return g_strdup(copy->probe->source);
  g_autofree char *directives = probe_copy_directives(copy, &(Overrides){0});
  g_autofree char *code = copied_file_text(copy->files->pdata[0]);
  return g_strconcat(directives, code, NULL);
}

char *probe_copy_rename(const ProbeCopy *copy, const char *text) {
  char *renamed = g_strdup(text);
  for (guint i = 0; i < copy->roots->len; i++) {
    g_autofree char *before = renamed;
    g_autofree char *root = g_strconcat(copy->roots->pdata[i], "/", NULL);
    g_autofree char *name = g_strconcat(copy->names->pdata[i], "/", NULL);
    renamed = text_replace(before, root, name);
  }
  return renamed;
}
