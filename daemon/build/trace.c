#include "build/trace.h"

#include "base/child.h"
#include "base/digest_file.h"
#include "model/uses.h"

#include <sys/stat.h>

static gboolean is_ours_or_volatile(const char *path, const char *work) {
  return files_is_under(path, work) || files_is_under(path, "/proc") ||
         files_is_under(path, "/sys") || files_is_under(path, "/dev") ||
         !strcmp(path, child_worker()) || g_str_has_suffix(path, TRACER);
}

Trace *trace_new(void) {
  return STRUCT_NEW(Trace, .files = list_new(), .loaded = list_new(), .complete = TRUE);
}

static char *first_failed_command(const GPtrArray *lines) {
  FOR_EACH (char, line, lines) {
    g_autofree char *passed = *line == 'S' ? g_strconcat("P", line + 1, NULL) : NULL;
    if (passed && !list_has(lines, passed))
      return g_strdup(line + 1);
  }
  return NULL;
}

// Whether it is a library such as cuBLAS, or its chief header.
static gboolean is_of_library(const char *file) {
  const char *include = g_strrstr(file, "/include/");
  const char *name = include ? include + strlen("/include/") : "";
  const Component *linked = component_of_file(file);
  const gboolean may_be_header =
      (*name == 'c' || *name == 'n') && !strchr(name, '/') && !g_str_has_prefix(name, "cuda");
  const Component *included = may_be_header ? component_of_header(name) : NULL;
  return (linked && linked->list) || (included && included->list && !strcmp(name, included->mark));
}

static void note_library(Trace *trace, const char *file) {
  g_autofree char *real = is_of_library(file) ? files_resolve(file) : NULL;
  if (real)
    list_add_once(trace->loaded, real);
}

Trace *trace_read(const char *work, const char *dir) {
  Trace *trace = trace_new();
  g_autofree char *path = g_build_filename(work, TRACE_FILE, NULL);
  g_autofree char *text = NULL;
  trace->complete = g_file_get_contents(path, &text, NULL, NULL) && *text;
  g_autofree char *here = g_strconcat(dir, "/./", NULL);
  g_autofree char *real_work = files_resolve(work);
  g_autoptr(GPtrArray) lines = list_split(text, "\n");
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH (char, line, lines) {
    const char *file = line + 1;
    if (*line == 'S' || *line == 'P' || !g_hash_table_add(seen, line) ||
        is_ours_or_volatile(file, work) || (real_work && files_is_under(file, real_work)))
      continue;
    list_add(trace->files, g_str_has_prefix(file, here) ? file + strlen(here) : file);
    if (*line == 'X' && (!strstr(file, ".so") || strstr(file, "/libnv")))
      list_add(trace->loaded, file);
    else
      note_library(trace, file);
  }
  trace->failed_command = first_failed_command(lines);
  return trace;
}

void trace_free(Trace *trace) {
  if (!trace)
    return;
  UNREF_LISTS(trace->files, trace->loaded);
  FREE_ALL(trace->failed_command, trace);
}

static void remove_repeats(GPtrArray *list) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < list->len;) {
    if (g_hash_table_contains(seen, list->pdata[i]))
      g_ptr_array_remove_index(list, i);
    else
      g_hash_table_add(seen, list->pdata[i++]);
  }
}

void trace_remove_repeats(Trace *trace) {
  remove_repeats(trace->files);
  remove_repeats(trace->loaded);
}

static char *full_path(const char *file, const char *dir) {
  return *file == '/' ? g_strdup(file) : g_strconcat(dir, "/", file, NULL);
}

const char *trace_changed_file(const Trace *trace, const char *dir, gint64 start) {
  const gint64 now = g_get_real_time();
  FOR_EACH (char, file, trace->files) {
    g_autofree char *path = full_path(file, dir);
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
      continue;
    const gint64 modified = FILES_TIME(info.st_mtim);
    if (modified >= start && modified <= now)
      return file;
  }
  return NULL;
}

const char *trace_foreign_header(const Trace *trace, const GPtrArray *own) {
  FOR_EACH (char, file, trace->files) {
    // NVTX's headers are often brought along, and any copy will do.
    const Component *component = g_str_has_prefix(file, "/usr/") || g_str_has_prefix(file, "/opt/")
                                     ? uses_toolkit_header(file)
                                     : NULL;
    g_autofree char *real =
        component && strcmp(component->name, "NVTX") != 0 ? files_resolve(file) : NULL;
    gboolean foreign = real != NULL;
    FOR_EACH (char, own_dir, own)
      foreign = foreign && !files_is_under(real, own_dir);
    if (foreign)
      return file;
  }
  return NULL;
}

static gboolean is_accounted(const char *path, const GPtrArray *accounted) {
  FOR_EACH (char, place, accounted)
    if (files_is_under(path, place))
      return TRUE;
  return g_utf8_validate(path, -1, NULL) &&
         text_matches("^/(usr/(?!local/)|lib|etc/|s?bin/|opt/rh/)", path);
}

char *trace_other_inputs(const Trace *trace, const char *dir, const GPtrArray *accounted) {
  g_autoptr(GPtrArray) digests = list_new();
  FOR_EACH (char, file, trace->files) {
    g_autofree char *path = full_path(file, dir);
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    // A library is no part of its toolkit's build, so each counts for the probes that use it.
    const gboolean is_library = is_of_library(plain);
    g_autofree char *real =
        is_accounted(plain, accounted) && !is_library ? NULL : files_resolve(path);
    g_autofree char *digest =
        real && (is_library || !is_accounted(real, accounted)) ? digest_file(real) : NULL;
    if (digest)
      list_add_once(digests, digest);
  }
  return digests->len ? digest_list(digests) : g_strdup("");
}
