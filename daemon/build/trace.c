#include "build/trace.h"

#include "base/child.h"
#include "base/digest_file.h"

#include <sys/stat.h>

#define TRACER "libcubisect-tracer.so"

gboolean trace_restart(const char *work, GError **error) {
  g_autofree char *path = g_build_filename(work, TRACE_FILE, NULL);
  files_remove(path); // replacing it would wait for the disk
  return files_write(path, "", 0, FILES_PLAIN, error);
}

gboolean trace_prepare(GPtrArray *env, const char *work, GError **error) {
  g_autofree char *dir = g_path_get_dirname(child_worker());
  g_autofree char *tracer = g_build_filename(dir, TRACER, NULL);
  if (!files_is_file(tracer))
    return error_set(error, "%s is missing; build or install cubisect again", tracer);
  // LD_PRELOAD splits at spaces and the library path does not.
  list_add(env, "LD_PRELOAD=" TRACER);
  list_addf(env, "LD_LIBRARY_PATH=%s", dir);
  list_addf(env, "CUBISECT_TRACE=%s/" TRACE_FILE, work);
  return trace_restart(work, error);
}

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
    // cuDNN, NCCL, cuTENSOR and NVTX do not belong to one toolkit, and are the same for every
    // version.
    g_autofree char *dir =
        g_str_has_prefix(file, "/usr/") && g_str_is_ascii(file)
            ? text_capture("^(/usr(?:/local)?/include)/"
                           "(cu(da|b|fft|file|rand|solver|sparse|pti|Complex)|nv(/"
                           "|rtc|Jit|jpeg)|npp|crt/|thrust/|cooperative_groups)",
                           file, 1)
            : NULL;
    g_autofree char *mark = dir ? g_build_filename(dir, "cuda_runtime.h", NULL) : NULL;
    g_autofree char *real = dir && files_is_file(mark) ? files_resolve(file) : NULL;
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
    g_autofree char *real = is_accounted(plain, accounted) ? NULL : files_resolve(path);
    g_autofree char *digest = real && !is_accounted(real, accounted) ? digest_file(real) : NULL;
    if (digest)
      list_add_once(digests, digest);
  }
  return digests->len ? digest_list(digests) : g_strdup("");
}
