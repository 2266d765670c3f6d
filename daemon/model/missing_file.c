#include "model/missing_file.h"

#include "model/components.h"

void missing_file_blame_version(Trial *trial, const char *reason) {
  if (!trial->symptom)
    trial_skip_missing(trial, "%s", reason);
}

gboolean missing_file_check_machine(Trial *trial, const char *output) {
  static const struct {
    const char *pattern, *fix;
  } causes[] = {
      {"unsupported (GNU|clang) version|Failed to preprocess host compiler properties|"
       "Cannot find compiler|^(\\S*/)?(gcc|g\\+\\+|c\\+\\+)[-\\d]*: No such file",
       "install a host compiler that this nvcc accepts"},
      {"version [`'](GLIBC|GLIBCXX|CXXABI|GCC|GOMP)_\\S+ not found",
       "it needs a system with newer C and C++ libraries"},
      {"NVIDIA driver on your system is too old|Found no NVIDIA driver|"
       "(symbol lookup error|^ImportError): .*undefined symbol: (cu|nvml)[A-Z]|"
       "(shared libraries|^\\w+Error): .*\\blib(cuda|nvidia-[\\w-]+)\\.so[.\\d]*: cannot open",
       "run it where a recent enough NVIDIA driver is installed"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
    g_autofree char *line = text_line_with(causes[i].pattern, output);
    if (line) {
      trial_set_aside(trial, OUTCOME_SKIP, "%s; %s", line, causes[i].fix);
      return TRUE;
    }
  }
  return FALSE;
}

void missing_file_blame_install(Trial *trial, const char *what, const Component *component) {
  trial_set_aside(trial, OUTCOME_SKIP,
                  "%s is not here, since this install lacks %s; " MISSING_FILE_INSTALL_FIX, what,
                  component->name);
  trial->lacks = component->links ? g_strdup(component->list) : NULL;
}

// `what` names the header or library, and `component` (which may be NULL) is its owner.
static void blame_file(Trial *trial, const char *what, const Component *component,
                       const Installed *installed) {
  g_autofree char *reason = g_strdup_printf("%s is not here", what);
  if (component && !component_is_installed(component, installed->includes))
    missing_file_blame_install(trial, what, component);
  else if (component || installed->other_axes)
    missing_file_blame_version(trial, reason);
  else if (!trial->symptom || !installed->includes->len)
    trial_set_aside(trial, OUTCOME_SKIP, "%s; install it, or name its directory in the flags",
                    reason);
}

static gboolean lies_in(const char *path, const GPtrArray *dirs) {
  g_autofree char *real = files_resolve(path);
  FOR_EACH (char, dir, dirs)
    if (real && files_is_under(real, dir))
      return TRUE;
  return FALSE;
}

static char *missing_header(const char *output, const Installed *installed) {
  static const char *const forms[] = {
      "^(\\S.*?):(?:\\d+:){0,2} fatal error: (.+): No such file",                        // GCC
      "^(\\S.*?):\\d+:\\d+: fatal error: '(.+)' file not found",                         // Clang
      "^(\\S.*?)\\(\\d+\\): .*error.*: (?:cannot|could not) open source file \"(.+?)\"", // NVRTC
  };
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
    g_autofree char *includer = text_capture(forms[i], output, 1);
    g_autofree char *header = text_capture(forms[i], output, 2);
    // A toolkit header that reaches for one of the host's, which NVRTC lacks, is a real regression.
    if (header && (component_of_header(header) || !lies_in(includer, installed->includes)))
      return g_steal_pointer(&header);
  }
  return NULL;
}

// Static libraries and the driver's stub are packaged apart from their headers, and a wheel has
// libNAME.so.1 without the libNAME.so that the linker looks for.
static gboolean is_left_out_of_packages(const char *library, const Installed *installed) {
  g_autofree char *pattern = g_strdup_printf("lib%s.so.*", library);
  g_autoptr(GPtrArray) files = list_new();
  FOR_EACH (char, dir, installed->libraries)
    files_glob(files, dir, pattern);
  return files->len || text_matches("^(cuda|culibos|nvidia-ml)$|^(cu|nv|npp).*_static", library);
}

gboolean missing_file_check_build(Trial *trial, const char *output, const Installed *installed) {
  g_autofree char *header = missing_header(output, installed);
  if (header) {
    g_autofree char *what = g_strconcat("the header ", header, NULL);
    blame_file(trial, what, component_of_header(header), installed);
    return TRUE;
  }
  g_autofree char *needed = text_capture("warning: (\\S+), needed by \\S+, not found", output, 1);
  if (needed && component_of_file(needed)) {
    missing_file_blame_install(trial, needed, component_of_file(needed));
    return TRUE;
  }
  g_autofree char *library =
      text_capture("(?:cannot find|unable to find library) -l([\\w+.-]+)", output, 1);
  if (!library)
    return FALSE;
  g_autofree char *what = g_strconcat("the library -l", library, NULL);
  const Component *component = component_of_library(library);
  if (is_left_out_of_packages(library, installed)) {
    trial_set_aside(trial, OUTCOME_SKIP,
                    "this install has nothing to link for -l%s; " MISSING_FILE_INSTALL_FIX,
                    library);
    if (component && component->links && !strstr(library, "_static"))
      trial->lacks = g_strdup(component->list);
  } else {
    blame_file(trial, what, component, installed);
  }
  return TRUE;
}

gboolean missing_file_check_load(Trial *trial, const char *output, const Installed *installed) {
  g_autofree char *library =
      text_capture("(?:error while loading shared libraries|^(?:E +)?(?:Import|OS)Error): "
                   "(?:\\S*/)?(\\S+): cannot open shared object file",
                   output, 1);
  if (library) {
    g_autofree char *what = g_strconcat("the library ", library, NULL);
    const char *name = g_str_has_prefix(library, "lib") ? library + strlen("lib") : library;
    blame_file(trial, what, component_of_library(name), installed);
    return TRUE;
  }
  g_autofree char *line = text_line_with(
      "^(E +)?(ModuleNotFoundError|ImportError: (cannot import name|.*undefined symbol))|"
      ": No module named [\\w.]+$|symbol lookup error: |version `\\S+' not found",
      output);
  if (line)
    missing_file_blame_version(trial, line);
  return line != NULL;
}

gboolean missing_file_check_command(Trial *trial, const char *output, const Installed *installed) {
  if (missing_file_check_machine(trial, output) ||
      missing_file_check_load(trial, output, installed))
    return TRUE;
  g_autofree char *refusal =
      text_line_with("Unsupported gpu architecture|^\\h*nvcc fatal *: Unknown option", output);
  if (refusal)
    missing_file_blame_version(trial, refusal);
  return refusal || missing_file_check_build(trial, output, installed);
}
