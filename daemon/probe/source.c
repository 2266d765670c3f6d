#include "probe/source.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "model/trial.h"
#include "probe/flags.h"

#include <string.h>

#define INCLUDE_LINE "^[ \\t]*#[ \\t]*include[ \\t]*([<\"][^>\"\\n]+)"
#define CODE_FILE "(?i)\\.(cu|cuh|h|hh|hpp|hxx|inl|c|cc|cpp|cxx|ptx|py|sh)$"

// The end of the string or character literal that starts at `at`. A lone quote ends with its line.
static char *skip_literal(char *at) {
  if (*at == '"' && at[-1] == 'R' && strchr(at, '(')) {
    g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)strcspn(at + 1, "("), at + 1);
    char *end = strstr(at, closer);
    if (end)
      return end + strlen(closer) - 1;
  }
  char *end = at + 1;
  while (*end && *end != *at && *end != '\n')
    end += *end == '\\' && end[1] ? 2 : 1;
  return end;
}

static void blank(char *from, const char *to) {
  for (; from < to; from++)
    *from = *from == '\n' ? '\n' : ' ';
}

// The code with comments and the insides of literals blanked. Line numbers stay as they were.
static char *bare_code(const char *source) {
  char *code = g_strconcat(" ", source, NULL);
  for (char *at = code + 1; *at;) {
    char *end = at + 1;
    if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
      char *closer = strstr(at + 2, at[1] == '/' ? "\n" : "*/");
      end = closer ? closer + (at[1] == '/' ? 0 : 2) : at + strlen(at);
      blank(at, end);
    } else if (*at == '"' || (*at == '\'' && !g_ascii_isxdigit(at[-1]))) {
      end = skip_literal(at);
      if (strncmp(at, "\"C\"", 3) != 0)
        blank(at + 1, end);
      end += *end != '\0';
    }
    at = end;
  }
  return code;
}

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
  Probe *probe;
  GHashTable *listed;
  GPtrArray *include_dirs;
} Gathering;

// Lists dir/name, if it exists, under its path from the probe's directory.
static gboolean add_file(Gathering *gathering, const char *dir, const char *name) {
  const char *root = gathering->probe->dir;
  g_autofree char *from = g_canonicalize_filename(dir, root);
  g_autofree char *path = g_canonicalize_filename(name, from);
  if (!g_utf8_validate(path, -1, NULL) || !files_is_file(path))
    return FALSE;
  const char *shown = files_is_under(path, root) && root[1] ? path + strlen(root) + 1 : path;
  if (g_hash_table_add(gathering->listed, g_strdup(shown)))
    list_add(gathering->probe->files, shown);
  return TRUE;
}

// Every #include counts, whatever conditions surround it, so the list is the same for all versions.
static void follow_includes(Gathering *gathering, const char *name, const char *text) {
  g_autofree char *dir = g_path_get_dirname(name);
  g_autoptr(GPtrArray) includes = text_capture_all(INCLUDE_LINE, text);
  FOR_EACH (char, include, includes) {
    gboolean found = include[0] == '"' && add_file(gathering, dir, include + 1);
    for (guint i = 0; i < gathering->include_dirs->len && !found; i++)
      found = add_file(gathering, gathering->include_dirs->pdata[i], include + 1);
    gathering->probe->uses_header |= !found && !strcmp(include + 1, "cubisect.h");
  }
}

static void add_named_by(Gathering *gathering, const GPtrArray *flags) {
  g_autoptr(GPtrArray) dirs = flags_values(flags, FLAGS_INCLUDE_DIR);
  FOR_EACH (char, dir, dirs)
    if (!g_str_has_prefix(dir, "/usr/include"))
      list_add_once(gathering->include_dirs, dir);
  g_autoptr(GPtrArray) headers = flags_values(flags, FLAGS_INCLUDE_FILE);
  FOR_EACH (char, header, headers)
    add_file(gathering, ".", header);
  for (guint i = 0; i < flags->len; i++)
    if (flags_is_input(flags, i))
      add_file(gathering, ".", flags->pdata[i]);
}

// Anything that might reach a GPU: CUDA's syntax and names, or a header that is not the language's.
static gboolean might_use_cuda(const char *source) {
  return text_matches("<<<|__(global|device|managed|constant)__|\\b(cu|nv|npp|nccl)[a-z]*[A-Z]|"
                      "dlopen|\\bsystem\\b|\\bpopen\\b|\\bexec[lv]|"
                      "#\\s*include\\s*(?!\\s|<(?!cu[dfbrst]|nv)\\w+(\\.h)?>)",
                      source);
}

gboolean source_gather(Probe *probe, GError **error) {
  g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) include_dirs = list_new();
  Gathering gathering = {.probe = probe, .listed = listed, .include_dirs = include_dirs};
  add_file(&gathering, ".", probe->file);
  g_autoptr(GPtrArray) helpers = probe->folder ? files_walk(probe->dir) : list_new();
  FOR_EACH (char, helper, helpers)
    add_file(&gathering, ".", helper);
  const gboolean cuda = probe->language == LANGUAGE_CUDA;
  for (guint i = 0; cuda && i < probe->variants->len; i++)
    add_named_by(&gathering, ((Variant *)probe->variants->pdata[i])->flags);
  // An argument may name a file beside the probe, which the trial then needs a copy of.
  FOR_EACH (char, argument, probe->args) {
    const char *name =
        *argument == '-' && strchr(argument, '=') ? strchr(argument, '=') + 1 : argument;
    if (!g_path_is_absolute(name))
      add_file(&gathering, ".", name);
  }
  const guint named = probe->files->len;

  g_autoptr(GPtrArray) parts = list_new();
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
    g_ptr_array_add(parts, digest_bytes(data, length));
    if (cuda && length && (i >= named || text_matches(CODE_FILE, name))) {
      g_autofree char *text = g_utf8_make_valid(data, (gssize)length);
      follow_includes(&gathering, name, text);
      if (i && !check_header(probe, path, error))
        return FALSE;
    }
  }
  list_addf(parts, "%d", probe->language);
  if (probe->host_language)
    list_add(parts, probe->host_language);
  probe->content = digest_list(parts);
  probe->host_only = cuda && probe->files->len == 1 && !might_use_cuda(probe->source);
  return TRUE;
}

static int line_at(const char *text, int offset) {
  int line = 1;
  for (int i = 0; i < offset; i++)
    line += text[i] == '\n';
  return line;
}

// A kernel named `probe` that could not be launched must not pass for one that is only compiled.
static gboolean find_kernel(Probe *probe, const char *code, int *line, GError **error) {
  const gboolean ptx = probe->language == LANGUAGE_PTX;
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(text_regex(ptx ? "\\.entry\\s+probe\\b\\s*(?:\\(([^)]*)\\))?"
                                    : "__global__[^;{}]*?\\bprobe\\s*\\(([^)]*)\\)"),
                     code, 0, &match))
    return TRUE;
  int start = 0;
  g_match_info_fetch_pos(match, 0, &start, NULL);
  *line = line_at(code, start);
  g_autofree char *parameters = g_match_info_fetch(match, 1);
  const gboolean fits = parameters && text_matches(ptx ? "\\A[^,]*64[^,]*,[^,]*64[^,]*\\z"
                                                       : "\\A[^,]*[*[][^,]*,[^,]*[*[][^,]*\\z",
                                                   parameters);
  const gboolean exported =
      ptx || text_matches("extern\\s*\"C\"\\s*(\\{|[^;{}]*\\bprobe\\s*\\()", code);
  probe->form = fits && exported ? FORM_KERNEL : FORM_UNIT;
  return probe->form == FORM_KERNEL || probe->compile_only || !(fits || exported) ||
         error_set(error, "to be launched, the kernel must be `extern \"C\" __global__ void "
                          "probe(unsigned *out, const unsigned *in)`; to only compile it, add "
                          "'probe.stage: compile'");
}

static gboolean defines_main(const char *code) {
  return text_matches("\\b(int|int32_t|signed|auto|void)\\s+main\\s*\\(|^ ?main\\s*\\(", code);
}

// Further sources that the flags name may hold `main`.
static gboolean helper_defines_main(const Probe *probe) {
  const Variant *first = probe->variants->pdata[0];
  for (guint i = 0; i < first->flags->len; i++) {
    g_autofree char *path = g_canonicalize_filename(first->flags->pdata[i], probe->dir);
    g_autofree char *text = flags_is_input(first->flags, i) ? text_read(path, NULL) : NULL;
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autofree char *code = bare_code(valid);
    if (defines_main(code))
      return TRUE;
  }
  return FALSE;
}

gboolean source_find_form(Probe *probe, int *line, GError **error) {
  *line = 1;
  if (probe->language == LANGUAGE_PYTHON || probe->language == LANGUAGE_SHELL) {
    probe->form = FORM_SCRIPT;
    return TRUE;
  }
  g_autofree char *code = bare_code(probe->source);
  // Projects often keep CUDA in .cpp files, and compile them with -x cu.
  if (text_matches("<<<|\\b__global__\\b|#\\s*include\\s*<.*\\.cuh>", code) ||
      (strstr(code, "__device__") && !strstr(code, "__CUDACC__")))
    probe->host_language = NULL;
  if (probe->language == LANGUAGE_CUDA && (defines_main(code) || helper_defines_main(probe))) {
    probe->form = FORM_PROGRAM;
    return TRUE;
  }
  probe->form = FORM_UNIT;
  if (probe->language == LANGUAGE_PTX &&
      !(text_matches("^\\s*\\.version\\s", code) && text_matches("^\\s*\\.target\\s", code)))
    return error_set(error, "PTX must start with its .version and .target lines; add them");
  return find_kernel(probe, code, line, error);
}

char *source_ptx_setting(const Probe *probe, const char *name) {
  g_autofree char *code = bare_code(probe->source);
  g_autoptr(GPtrArray) settings =
      text_capture_all("^\\s*(\\.(?:version|target|address_size)\\s+[\\w.]+)", code);
  FOR_EACH (char, setting, settings)
    if (g_str_has_prefix(setting, name))
      return g_strdup(g_strstrip(setting + strlen(name)));
  return NULL;
}
