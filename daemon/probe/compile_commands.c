#include "probe/compile_commands.h"

#include "probe/flags.h"

// They say where the build keeps its own products.
#define BOOKKEEPING FLAGS_OUTPUT " " FLAGS_DEPENDENCY_FILE " -x --x"

static char *source_of(const json_t *entry) {
  g_autofree char *dir = g_canonicalize_filename(json_get_text(entry, "directory"), NULL);
  return g_canonicalize_filename(json_get_text(entry, "file"), dir);
}

// The entries of one file. `file` is a path from here, or else the end of one file's path.
static GPtrArray *find_entries(const json_t *entries, const char *file, GError **error) {
  g_autofree char *real = files_resolve(file);
  g_autofree char *tail = g_strconcat("/", file, NULL);
  g_autoptr(GPtrArray) alike = list_new();
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  for (size_t i = 0; i < json_array_size(entries); i++) {
    g_autofree char *source = source_of(json_array_get(entries, i));
    g_autofree char *resolved = real ? files_resolve(source) : NULL;
    if (real ? !g_strcmp0(real, resolved) : g_str_has_suffix(source, tail)) {
      g_ptr_array_add(found, json_array_get(entries, i));
      list_add_once(alike, real ? real : source);
    }
  }
  g_autofree char *names = list_join(alike, ", ");
  if (alike->len > 1)
    error_set(error, "several files end in %s; name one: %s", file, names);
  else if (!alike->len)
    error_set(error, "it has no command for %s", file);
  return alike->len == 1 ? g_steal_pointer(&found) : NULL;
}

static char *command_of(const json_t *entry) {
  g_autoptr(GPtrArray) words = json_get_list(entry, "arguments");
  return words->len ? list_quote(words) : g_strdup(json_get_text(entry, "command"));
}

// A file has an entry for each target that it is built for. `number` counts from 1; with 0, the
// first that runs nvcc is taken.
static const json_t *choose_entry(const GPtrArray *found, guint number, char **note,
                                  GError **error) {
  if (number > found->len)
    return error_null(error, "it has no entry %u for this file, only %u", number, found->len);
  g_autoptr(GPtrArray) lines = list_new();
  for (guint i = 0; i < found->len; i++) {
    g_autofree char *command = command_of(found->pdata[i]);
    g_autofree char *output = text_capture("\\s-o\\s+(\\S+)", command, 1);
    g_autofree char *shown = text_printable(output ? output : command);
    list_addf(lines, "  %u  %s", i + 1, shown);
    if (!number && text_matches("(^|/|\\s)nvcc[\"']?\\s", command))
      number = i + 1;
  }
  number = MAX(number, 1);
  g_autofree char *all = list_join(lines, "\n");
  if (found->len > 1)
    *note = g_strdup_printf("Took entry %u of the %u for this file; --entry N takes another:\n%s",
                            number, found->len, all);
  return found->pdata[number - 1];
}

// The words after nvcc, with those of its options files in their places. CMake keeps the include
// directories in one.
static GPtrArray *flags_of(const json_t *entry, const char *dir, GError **error) {
  g_autoptr(GPtrArray) words = json_get_list(entry, "arguments");
  if (!words->len && !flags_split(words, json_get_text(entry, "command"), "flags", error))
    return NULL;
  guint start = 0;
  while (start < words->len && !text_matches("(^|/)nvcc$", words->pdata[start]))
    start++;
  if (start == words->len)
    return error_null(error, "its command for %s does not run nvcc", json_get_text(entry, "file"));
  g_ptr_array_remove_range(words, 0, start + 1);
  return flags_expand_files(words, dir, error);
}

// The probe is compiled elsewhere, so each path must be absolute.
static void add_group(GPtrArray *kept, const GPtrArray *group, const char *dir) {
  const gboolean is_dir = flags_group_is(group, FLAGS_DIRECTORY);
  if (!is_dir && !flags_group_is(group, FLAGS_INCLUDE_FILE " " FLAGS_HOST_COMPILER)) {
    list_extend(kept, group);
    return;
  }
  g_autofree char *option = text_capture("^(-[IL]|[^=]+)", group->pdata[0], 1);
  g_autoptr(GPtrArray) values = flags_values(group, option);
  g_autoptr(GPtrArray) places = list_split(values->pdata[0], ",");
  FOR_EACH (char, place, places) {
    g_autofree char *path = g_canonicalize_filename(place, dir);
    if (is_dir && flags_is_toolkit_dir(path))
      continue;
    list_add(kept, option);
    list_add(kept, is_dir || files_is_file(path) ? path : place); // else it is searched for
  }
}

GPtrArray *compile_commands_flags(const GPtrArray *flags, const char *dir, const char *source) {
  GPtrArray *kept = list_split("-I", " ");
  g_ptr_array_add(kept, g_path_get_dirname(source)); // for its #include "..." lines
  g_autoptr(GPtrArray) others = list_new();
  FOR_EACH (char, flag, flags) {
    g_autofree char *path = g_canonicalize_filename(flag, dir);
    if (strcmp(path, source) != 0)
      list_add(others, flag);
  }
  flags_remove(others, BOOKKEEPING);
  g_autoptr(GPtrArray) groups = flags_groups(others);
  FOR_EACH (GPtrArray, group, groups)
    add_group(kept, group, dir);
  return kept;
}

static char *write_out(const json_t *entry, const GPtrArray *flags, const char *dir,
                       GError **error) {
  g_autofree char *source = source_of(entry);
  g_autofree char *code = files_read_text(source, error);
  if (!code)
    return NULL;
  g_autoptr(GPtrArray) kept = compile_commands_flags(flags, dir, source);
  g_autofree char *name = g_path_get_basename(source);
  g_autofree char *title = text_printable(name);
  g_autofree char *line = list_quote(kept);
  if (!strchr(line, '\n'))
    return g_strdup_printf("// probe.title: %s\n// probe.compiler: nvcc\n// probe.flags: %s\n%s",
                           title, line, code);
  return error_null(error, "a flag for %s has a line break in it", source);
}

char *compile_commands_probe(const char *database, const char *file, guint number, char **note,
                             GError **error) {
  g_autofree char *path =
      g_build_filename(database, files_is_dir(database) ? "compile_commands.json" : NULL, NULL);
  g_autofree char *text = files_read_text(path, error);
  if (!text)
    return NULL;
  json_error_t parsing;
  g_autoptr(json_t) entries = json_loads(text, 0, &parsing);
  if (!json_is_array(entries))
    return error_null(error, "%s is not a compilation database%s%s", path, entries ? "" : ": ",
                      entries ? "" : parsing.text);
  g_autoptr(GPtrArray) found = find_entries(entries, file, error);
  const json_t *entry = found ? choose_entry(found, number, note, error) : NULL;
  g_autofree char *dir = g_canonicalize_filename(json_get_text(entry, "directory"), NULL);
  g_autoptr(GPtrArray) flags = entry ? flags_of(entry, dir, error) : NULL;
  char *probe = flags ? write_out(entry, flags, dir, error) : NULL;
  if (!probe)
    g_prefix_error(error, "%s: ", path);
  return probe;
}
