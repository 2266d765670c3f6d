#include "catalog/host_compiler.h"

#include "base/child.h"
#include "catalog/install.h"

enum { ANSWER_SECONDS = 60 };

static char *locate(const char *program) {
  g_autofree char *inside = g_build_filename(program, "g++", NULL);
  g_autofree char *found = g_find_program_in_path(files_is_dir(program) ? inside : program);
  return found ? g_canonicalize_filename(found, NULL) : NULL;
}

// A compiler from an environment module needs the module's libraries, and the system's needs none.
// A directory with CUDA's libraries is left out, since it would replace the version under test.
static GPtrArray *libraries_for(const char *compiler) {
  GPtrArray *dirs = list_new();
  g_autofree char *real = files_resolve(compiler);
  if (real && files_is_under(real, "/usr/bin"))
    return dirs;
  g_autoptr(GPtrArray) given = list_split(g_getenv("LD_LIBRARY_PATH"), ":");
  FOR_EACH (char, dir, given) {
    g_autofree char *cuda =
        files_first(dir, "lib{cuda,cudart,nvrtc,nvvm,nvJitLink,cublas,cufft,cusparse}.so*");
    if (!cuda && g_path_is_absolute(dir))
      list_add_once(dirs, dir);
  }
  return dirs;
}

static ChildResult *ask(const char *compiler, const GPtrArray *libraries, const char *options) {
  g_autoptr(GPtrArray) argv = list_split(options, " ");
  g_ptr_array_insert(argv, 0, g_strdup(compiler));
  g_autoptr(GPtrArray) env = child_clean_env(g_get_tmp_dir());
  child_pass_env(env, "PATH");
  child_append_path(env, "LD_LIBRARY_PATH", libraries);
  return child_run(&(ChildSpec){.argv = argv, .env = env, .seconds = ANSWER_SECONDS});
}

// The directory of its C++ library if that is not the system's, which may be too old for its code.
static GPtrArray *runtime_of(const char *compiler, const GPtrArray *libraries) {
  GPtrArray *dirs = list_new();
  if (files_is_under(compiler, "/usr/bin"))
    return dirs;
  g_autoptr(ChildResult) result = ask(compiler, libraries, "-print-file-name=libstdc++.so.6");
  g_autofree char *printed = text_last_line(result->output);
  g_autofree char *real = g_path_is_absolute(printed) ? files_resolve(printed) : NULL;
  if (real && !text_matches("\\A(/usr)?/lib(64)?/", real))
    g_ptr_array_add(dirs, g_path_get_dirname(real));
  return dirs;
}

HostCompiler *host_compiler_identify(const char *program, GError **error) {
  g_autofree char *path = locate(program);
  if (!path)
    return error_null(error, "the host compiler '%s' was not found", program);
  g_autoptr(GPtrArray) libraries = libraries_for(path);
  g_autoptr(ChildResult) result = ask(path, libraries, "-E -dM -x c++ /dev/null");
  g_autofree char *version = text_capture("^#define __VERSION__ \"(.*)\"", result->output, 1);
  if (!version) {
    g_autofree char *said = text_last_line(result->output);
    return error_null(error, "the host compiler %s does not compile C++ (%s)", path, said);
  }
  const int major = (int)g_ascii_strtoll(version, NULL, 10); // only GCC's starts with a number
  HostCompiler *host = g_new0(HostCompiler, 1);
  GPtrArray *runtime = runtime_of(path, libraries);
  *host = (HostCompiler){.path = g_steal_pointer(&path),
                         .libraries = g_steal_pointer(&libraries),
                         .runtime = runtime,
                         .name = g_strconcat(major ? "g++ " : "", version, NULL),
                         .gcc_major = major};
  return host;
}

gboolean host_compiler_fits(const HostCompiler *host, int newest_gcc) {
  return !newest_gcc || host->gcc_major <= newest_gcc;
}

static guint accepted_by(const HostCompiler *host, const GPtrArray *toolkits) {
  guint count = 0;
  FOR_EACH (Install, toolkit, toolkits)
    count += host_compiler_fits(host, toolkit->newest_gcc) ? 1 : 0;
  return count;
}

// Links to ccache are left out: its cache would hide what a compile reads.
GPtrArray *host_compiler_candidates(void) {
  g_autoptr(GPtrArray) dirs = list_split(g_getenv("PATH"), ":");
  files_glob(dirs, "/", "{usr,opt/rh/*/root/usr}/bin");
  g_autoptr(GPtrArray) paths = list_new();
  FOR_EACH (char, dir, dirs)
    files_glob(paths, dir, "g++");
  FOR_EACH (char, dir, dirs)
    files_glob(paths, dir, "g++-{[0-9],[0-9][0-9]}");
  g_autoptr(GPtrArray) seen = list_new();
  GPtrArray *distinct = list_new();
  FOR_EACH (char, path, paths) {
    char *real = files_resolve(path);
    if (real && !list_has(seen, real) && !g_str_has_suffix(real, "ccache"))
      list_add(distinct, path);
    g_ptr_array_add(seen, real ? real : g_strdup(""));
  }
  return distinct;
}

HostCompiler *host_compiler_choose(const GPtrArray *toolkits, GError **error) {
  g_autoptr(GPtrArray) paths = host_compiler_candidates();
  HostCompiler *best = NULL;
  gboolean is_default = TRUE;
  FOR_EACH (char, path, paths) {
    if (best && is_default && accepted_by(best, toolkits) == toolkits->len)
      break;
    g_autoptr(HostCompiler) host = host_compiler_identify(path, NULL);
    if (!host)
      continue;
    const guint ours = accepted_by(host, toolkits), theirs = best ? accepted_by(best, toolkits) : 0;
    if (!best || ours > theirs ||
        (ours == theirs && !is_default && host->gcc_major > best->gcc_major)) {
      is_default = !best;
      host_compiler_free(best);
      best = g_steal_pointer(&host);
    }
  }
  if (!best)
    error_set(error, "nvcc needs a host compiler and no g++ was found; install g++");
  return best;
}

void host_compiler_free(HostCompiler *host) {
  if (!host)
    return;
  UNREF_LISTS(host->libraries, host->runtime);
  FREE_ALL(host->path, host->name, host);
}
