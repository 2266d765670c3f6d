#include "probe/source.h"

#include "base/digest.h"
#include "model/trial.h"
#include "probe/code.h"
#include "probe/flags.h"

#define INCLUDE_LINE "^[ \\t]*#[ \\t]*include[ \\t]*([<\"][^>\"\\n]+)"
// Instructions and macros that only a target such as sm_90a has.
#define ARCH_SPECIFIC                                                                              \
  "\\b(wgmma|setmaxnreg|tcgen05)\\.\\w|\\btensormap\\.replace|\\.block_scale\\b|\\.e2m1x2\\b|"     \
  "ptx::(setmaxnreg|tcgen05|tensormap_replace)|__CUDA_ARCH_(FEAT_SM\\d+_ALL|(FAMILY_)?SPECIFIC__)"
#define CODE_FILE "(?i)\\.(cu|cuh|h|hh|hpp|hxx|inl|c|cc|cpp|cxx|ptx|py|sh)$"

// The compiler reads a header where it lies, and NVRTC would reject this one on every version.
static gboolean check_header(const Probe *probe, const char *path, GError **error) {
  g_autofree char *bytes = NULL;
  return strcmp(probe_toolkits(probe), "nvrtc") != 0 ||
         !g_file_get_contents(path, &bytes, NULL, NULL) ||
         !g_str_has_prefix(bytes, "\xef\xbb\xbf") ||
         error_set(error,
                   "%s:1: NVRTC cannot read a header that starts with a byte-order mark; save it "
                   "without one",
                   path);
}

gboolean source_is_code(const char *name) { return text_matches(CODE_FILE, name); }

GBytes *source_read(const Probe *probe, const char *name, GError **error) {
  g_autofree char *path = g_canonicalize_filename(name, probe->dir);
  gsize length = 0;
  char *bytes = files_read(path, FILES_MOST_MIB, &length, error);
  if (!bytes)
    return NULL;
  if (text_matches(CODE_FILE, name) && !memchr(bytes, 0, length)) {
    g_autofree char *raw = bytes;
    bytes = text_normalise(raw, length);
    // Python rejects such a file, even for a byte in a comment.
    if (text_matches("(?i)\\.py$", name) && !text_matches("\\A(.*\\n)?\\s*#.*coding[:=]", bytes))
      trial_set_text(&bytes, bytes);
    length = strlen(bytes);
  }
  return g_bytes_new_take(bytes, length);
}

typedef struct {
  const Probe *probe;
  GPtrArray *files;
  gboolean uses_header;
  GHashTable *listed;
  GPtrArray *include_dirs;
} FileSearch;

// Lists dir/name, if it exists, under its path from the probe's directory.
static gboolean add_file(FileSearch *search, const char *dir, const char *name) {
  const char *root = search->probe->dir;
  g_autofree char *from = g_canonicalize_filename(dir, root);
  g_autofree char *path = g_canonicalize_filename(name, from);
  if (!g_utf8_validate(path, -1, NULL) || !files_is_file(path))
    return FALSE;
  const char *shown = files_is_under(path, root) && root[1] ? path + strlen(root) + 1 : path;
  if (g_hash_table_add(search->listed, g_strdup(shown)))
    list_add(search->files, shown);
  return TRUE;
}

// Every #include counts, whatever conditions surround it, so the list is the same for all versions.
static void follow_includes(FileSearch *search, const char *name, const char *text) {
  g_autofree char *dir = g_path_get_dirname(name);
  g_autoptr(GPtrArray) includes = text_capture_all(INCLUDE_LINE, text);
  FOR_EACH (char, include, includes) {
    gboolean found = include[0] == '"' && add_file(search, dir, include + 1);
    for (guint i = 0; i < search->include_dirs->len && !found; i++)
      found = add_file(search, search->include_dirs->pdata[i], include + 1);
    search->uses_header |= !found && !strcmp(include + 1, "cubisect.h");
  }
}

static void add_named_by(FileSearch *search, const GPtrArray *flags) {
  g_autoptr(GPtrArray) dirs = flags_values(flags, FLAGS_INCLUDE_DIR);
  FOR_EACH (char, dir, dirs)
    if (!g_str_has_prefix(dir, "/usr/include"))
      list_add_once(search->include_dirs, dir);
  g_autoptr(GPtrArray) headers = flags_values(flags, FLAGS_INCLUDE_FILE);
  FOR_EACH (char, header, headers)
    add_file(search, ".", header);
  for (guint i = 0; i < flags->len; i++)
    if (flags_is_input(flags, i))
      add_file(search, ".", flags->pdata[i]);
}

// Anything that might reach a GPU: CUDA's syntax and names, or a header that is not the language's.
static gboolean might_use_cuda(const char *source) {
  return text_matches("<<<|__(global|device|managed|constant)__|\\b(cu|nv|npp|nccl)[a-z]*[A-Z]|"
                      "dlopen|\\bsystem\\b|\\bpopen\\b|\\bexec[lv]|"
                      "#\\s*include\\s*(?!\\s|<(?!cu[dfbrst]|nv)\\w+(\\.h)?>)",
                      source);
}

gboolean source_gather(Probe *probe, GError **error) {
  g_autoptr(GHashTable) listed = TABLE_OF(NULL);
  g_autoptr(GPtrArray) include_dirs = list_new();
  FileSearch search = {
      .probe = probe, .files = probe->files, .listed = listed, .include_dirs = include_dirs};
  add_file(&search, ".", probe->file);
  g_autoptr(GPtrArray) helpers = probe->folder ? files_walk(probe->dir) : list_new();
  FOR_EACH (char, helper, helpers)
    add_file(&search, ".", helper);
  const gboolean cuda = probe->language == LANGUAGE_CUDA;
  for (guint i = 0; cuda && i < probe->variants->len; i++)
    add_named_by(&search, ((Variant *)probe->variants->pdata[i])->flags);
  // An argument may name a file beside the probe, which the trial then needs a copy of.
  FOR_EACH (char, argument, probe->args) {
    const char *name =
        *argument == '-' && strchr(argument, '=') ? strchr(argument, '=') + 1 : argument;
    if (!g_path_is_absolute(name))
      add_file(&search, ".", name);
  }
  const guint named = probe->files->len;

  g_autoptr(GPtrArray) parts = list_new();
  guint recording = 0; // the index of its digest in `parts`
  for (guint i = 0; i < probe->files->len; i++) {
    const char *name = probe->files->pdata[i];
    g_autofree char *path = g_canonicalize_filename(name, probe->dir);
    g_ptr_array_add(probe->stamps, files_stamp(path));
    g_autoptr(GBytes) bytes = source_read(probe, name, error);
    if (!bytes)
      return FALSE;
    gsize length = 0;
    const char *data = g_bytes_get_data(bytes, &length);
    // Where a header outside the probe's directory lies does not matter; the source says which.
    list_add(parts, i && !g_path_is_absolute(name) ? name : "");
    recording = g_strcmp0(name, probe->replay) ? recording : parts->len;
    g_ptr_array_add(parts, digest_bytes(data, length));
    if (cuda && length && (i >= named || text_matches(CODE_FILE, name))) {
      g_autofree char *text = g_utf8_make_valid(data, (gssize)length);
      follow_includes(&search, name, text);
      probe->arch_specific |= text_matches(ARCH_SPECIFIC, text);
      if (i && !check_header(probe, path, error))
        return FALSE;
    }
  }
  list_addf(parts, "%d", probe->language);
  if (probe->host_language)
    list_add(parts, probe->host_language);
  probe->content = digest_list(parts);
  if (recording) {
    g_ptr_array_remove_index(parts, recording);
    probe->content_of_code = digest_list(parts);
  }
  probe->uses_header = search.uses_header;
  probe->host_only = cuda && probe->files->len == 1 && !might_use_cuda(probe->source);
  return TRUE;
}

char *source_other_code(const Probe *probe) {
  g_autoptr(GHashTable) listed = TABLE_OF(NULL);
  g_autoptr(GPtrArray) include_dirs = list_new();
  g_autoptr(GPtrArray) files = list_new();
  FileSearch search = {
      .probe = probe, .files = files, .listed = listed, .include_dirs = include_dirs};
  add_file(&search, ".", probe->file);
  FOR_EACH (Variant, variant, probe->variants)
    add_named_by(&search, variant->flags);
  GString *code = g_string_new("");
  for (guint i = 0; i < files->len; i++) {
    g_autofree char *path = g_canonicalize_filename(files->pdata[i], probe->dir);
    g_autofree char *text = files_read_text(path, NULL);
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    follow_includes(&search, files->pdata[i], valid);
    // A library such as CUTLASS has a thousand headers, and nearly none of them matters here.
    if (i && text_matches("\\b(main|probe)\\s*\\(|CUBISECT_", valid)) {
      g_autofree char *bare = code_bare(valid);
      g_string_append_printf(code, "%s\n", bare);
    }
  }
  return g_string_free(code, FALSE);
}

char *source_ptx_setting(const Probe *probe, const char *name) {
  g_autofree char *code = code_bare(probe->source);
  g_autoptr(GPtrArray) settings =
      text_capture_all("^\\s*(\\.(?:version|target|address_size)\\s+[\\w.]+)", code);
  FOR_EACH (char, setting, settings)
    if (g_str_has_prefix(setting, name))
      return g_strdup(g_strstrip(setting + strlen(name)));
  return NULL;
}
