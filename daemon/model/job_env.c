// The shell's values reach a child only through the environments of live processes. They are never
// part of a job, and so are in no pack, manifest or database.
#include "model/job_env.h"

#include "base/child.h"
#include "model/trace_file.h"

#define SHELL_PREFIX "CUBISECT_SHELL_"
// These differ between two terminals or logins of one person.
#define OF_THE_SESSION                                                                             \
  "^(_|PWD|OLDPWD|SHLVL|TERM\\w*|COLORTERM|COLUMNS|LINES|DISPLAY|WINDOW\\w*|STY|PS\\d|LS_COLORS|"  \
  "(SSH|XDG_SESSION|DBUS|TMUX|VSCODE|GNOME|KONSOLE|KITTY|WT|WSL|GPG|CUBISECT|PYTEST_CURRENT)\\w*)" \
  "="
#define SECRET "(?i)^[^=]*(TOKEN|SECRET|PASSW|CREDENTIAL|_KEY|AUTH(?!OR|_SOCK))[^=]*=(.{6,})"

// Caches of compiled kernels. Their keys leave out the compiler's exact version, and a hit would
// hide which compiler a trial uses.
static const char *const kernel_caches[] = {
    "CUPY_CACHE_DIR",          "TRITON_CACHE_DIR",          "NUMBA_CACHE_DIR", "WARP_CACHE_PATH",
    "TORCHINDUCTOR_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH", "PYCUDA_CACHE_DIR"};
// Caches of whole builds, which stay with the tree.
static const char *const build_caches[] = {"TORCH_EXTENSIONS_DIR", "PIP_CACHE_DIR", "UV_CACHE_DIR"};

void job_env_pass_shell(GPtrArray *env) {
  g_autoptr(GPtrArray) shell = job_env_shell();
  FOR_EACH (char, entry, shell)
    list_addf(env, SHELL_PREFIX "%s", entry);
}

GPtrArray *job_env_shell(void) {
  g_auto(GStrv) ours = g_get_environ();
  GPtrArray *passed = list_new();
  for (char **entry = ours; *entry; entry++)
    if (g_str_has_prefix(*entry, SHELL_PREFIX))
      list_add(passed, *entry + strlen(SHELL_PREFIX));
  const gboolean is_own = !passed->len;
  for (char **entry = ours; is_own && *entry; entry++)
    list_add(passed, *entry);
  return passed;
}

// The worker has no OpenSSL, so GLib takes this digest.
char *job_env_shell_digest(void) {
  g_autoptr(GPtrArray) shell = job_env_shell();
  REMOVE_IF(char, entry, shell, text_matches(OF_THE_SESSION, entry) || text_matches(SECRET, entry));
  list_sort(shell, strcmp);
  g_autofree char *all = list_quote(shell);
  return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

// Replaces `from` where it is a whole path or the start of one.
static char *move_paths(const char *text, const char *from, const char *to) {
  GString *moved = g_string_new("");
  for (const char *at; (at = strstr(text, from)); text = at + strlen(from)) {
    const char next = at[strlen(from)];
    g_string_append_len(moved, text, at - text);
    g_string_append(moved, g_ascii_isalnum(next) || (next && strchr("-_.+", next)) ? from : to);
  }
  g_string_append(moved, text);
  return g_string_free(moved, FALSE);
}

char *job_env_in_copy(const Job *job, const char *text) {
  return job->copy ? move_paths(text, job->original, job->copy) : g_strdup(text);
}

char *job_env_clean_output(const Job *job, const char *output) {
  char *text = job->copy ? move_paths(output, job->copy, job->original) : g_strdup(output);
  g_autoptr(GPtrArray) shell = job->in_shell ? job_env_shell() : list_new();
  FOR_EACH (char, entry, shell) {
    g_autofree char *secret = list_has(job->env, entry) ? NULL : text_capture(SECRET, entry, 2);
    g_autofree char *before = secret ? text : NULL;
    if (secret)
      text = text_replace(before, secret, "[hidden]");
  }
  return text;
}

// The shell's variables, and over them those of `clean` that choose the GPU and its driver.
static GPtrArray *over_shell(const Job *job, const GPtrArray *clean) {
  g_autoptr(GPtrArray) shell = job_env_shell();
  GPtrArray *env = list_new();
  FOR_EACH (char, entry, shell)
    g_ptr_array_add(env, job_env_in_copy(job, entry));
  g_autoptr(GPtrArray) libraries = list_split(child_env_value(env, "LD_LIBRARY_PATH"), ":");
  REMOVE_IF(char, entry, env, g_str_has_prefix(entry, "LD_LIBRARY_PATH="));
  FOR_EACH (char, entry, clean)
    if (!text_matches("^(LC_ALL|HOME|TMPDIR)=", entry))
      list_add(env, entry);
  child_append_path(env, "LD_LIBRARY_PATH", libraries);

  const char *other = child_env_value(shell, "CUDA_HOME");
  other = other ? other : child_env_value(shell, "CUDA_PATH");
  g_autofree char *installer_layout = other ? files_first(other, "nvvm") : NULL;
  g_autofree char *environment = other ? files_first(other, "conda-meta") : NULL;
  if (installer_layout && !environment && !text_matches("^/usr(/local)?/?$", other))
    list_addf(env, REDIRECT_FROM_VARIABLE "=%s", other);
  return env;
}

static void put_first(GPtrArray *env, const Job *job, SearchPath path) {
  const char *name = search_path_names[path];
  g_autoptr(GPtrArray) rest = list_split(child_env_value(env, name), ":");
  g_autofree char *first = list_join(job->paths[path], ":");
  if (!*first)
    return;
  list_addf(env, "%s=%s", name, first);
  child_append_path(env, name, rest);
}

static void add_project_settings(GPtrArray *env, const Job *job, const char *work) {
  for (size_t i = 0; i < G_N_ELEMENTS(kernel_caches); i++)
    list_addf(env, "%s=%s", kernel_caches[i], work);
  for (size_t i = 0; i < G_N_ELEMENTS(build_caches); i++)
    list_addf(env, "%s=%s/caches/%zu", build_caches[i], job->tree, i);
  list_add(env, "CCACHE_DISABLE=1");
  list_add(env, "CTEST_OUTPUT_ON_FAILURE=1");
  list_addf(env, "PWD=%s", job->copy);
  list_addf(env, TRACE_PROTECT_VARIABLE "=%s", job->original);
  list_addf(env, TRACE_WRITABLE_VARIABLE "=%s:%s", job->tree, work);
}

GPtrArray *job_env_new(const Job *job, GPtrArray *base, const char *work) {
  g_autoptr(GPtrArray) clean = base;
  GPtrArray *env = job->in_shell ? over_shell(job, clean) : list_copy(clean);
  if (!child_env_value(env, "PATH"))
    list_addf(env, "PATH=%s", g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin");
  put_first(env, job, SEARCH_PROGRAMS);
  put_first(env, job, SEARCH_MODULES);
  // HOME has moved, but packages installed with `pip --user` must stay in sight.
  if (!job->in_shell)
    list_addf(env, "PYTHONUSERBASE=%s/.local", g_get_home_dir());
  if (job->tree)
    add_project_settings(env, job, work);
  list_extend(env, job->env);
  return env;
}
