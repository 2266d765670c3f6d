#include "build/mixed_toolkit.h"

#include "base/digest.h"
#include "model/trial.h"

#define CCCL_DIRS "cub thrust cuda nv"

// nvcc writes calls to the macros of this header into the host code, so it is part of the front
// end.
#define STUB_HEADER "host_runtime.h"

#define VERSION_CHECK_HEADER "cuda/std/__cccl/cuda_toolkit.h"

static const struct {
  Role role;
  const char *name;
} tools[] = {{ROLE_PTXAS, "ptxas"}, {ROLE_NVLINK, "nvlink"}, {ROLE_FATBINARY, "fatbinary"}};

typedef struct {
  const Home *home;
  const Install *const *roles;
  const Install *own;       // the front end's
  guint replaced;           // the roles that others fill
  const char *dir;          // where the links go
  const char *headers_dir;  // where those to headers go
  Install *mixed;           // the result
  GPtrArray *include_flags; // for nvcc's profile
} Mix;

gboolean mixed_toolkit_write(const char *path, const char *text, GError **error) {
  g_autofree char *present = NULL;
  g_file_get_contents(path, &present, NULL, NULL);
  return !g_strcmp0(present, text) || files_write(path, text, strlen(text), FILES_PLAIN, error);
}

char *mixed_toolkit_without_version_check(const Home *home, const Install *toolkit) {
  g_autofree char *original = install_header(toolkit, VERSION_CHECK_HEADER);
  g_autofree char *text = original ? files_read_text(original, NULL) : NULL;
  if (!text)
    return NULL;
  text_edit(&text, "^#\\s*error .*headers are incompatible.*", "");
  g_autofree char *dir = g_strdup_printf("%s/parts/%.16s/unchecked", home->cache, toolkit->build);
  g_autofree char *path = g_build_filename(dir, VERSION_CHECK_HEADER, NULL);
  return mixed_toolkit_write(path, text, NULL) ? g_steal_pointer(&dir) : NULL;
}

static char *tool_path(const Install *toolkit, const char *name) {
  g_autofree char *bin = g_path_get_dirname(toolkit->ptxas);
  return g_build_filename(bin, name, NULL);
}

// Links each entry of `from` into `to`, but for the space-separated names in `except`.
static gboolean link_all(const char *from, const char *to, const char *except, GError **error) {
  g_autoptr(GPtrArray) names = files_list(from);
  g_autoptr(GPtrArray) left_out = list_split(except, " ");
  FOR_EACH (char, name, names) {
    g_autofree char *target = g_build_filename(from, name, NULL);
    g_autofree char *path = g_build_filename(to, name, NULL);
    if (!list_has(left_out, name) && !files_link(target, path, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean link_header(const Install *toolkit, const char *name, const char *to,
                            GError **error) {
  g_autofree char *target = install_header(toolkit, name);
  g_autofree char *path = g_build_filename(to, name, NULL);
  return !target || files_link(target, path, error);
}

static void add_include(const Mix *mix, const char *option, const char *dir) {
  list_add(mix->mixed->includes, dir);
  list_addf(mix->include_flags, "\"%s\" \"%s\"", option, dir);
}

static gboolean link_cccl(const Mix *mix, GError **error) {
  const Install *source = mix->roles[ROLE_CCCL];
  g_autofree char *dir = g_build_filename(mix->headers_dir, "cccl-headers", NULL);
  g_autoptr(GPtrArray) names = list_split(CCCL_DIRS, " ");
  FOR_EACH (char, name, names)
    if (!link_header(source, name, dir, error))
      return FALSE;
  // From CUDA 13 they are system headers in a directory of their own, which silences warnings.
  g_autofree char *apart = install_header(source, "cccl");
  const char *option = apart ? "-isystem" : "-I";
  g_autofree char *unchecked = mixed_toolkit_without_version_check(mix->home, source);
  if (unchecked)
    add_include(mix, option, unchecked);
  add_include(mix, option, dir);
  return TRUE;
}

static gboolean link_other_headers(const Mix *mix, GError **error) {
  g_autofree char *dir = g_build_filename(mix->headers_dir, "other-headers", NULL);
  g_autofree char *crt = g_build_filename(dir, "crt", NULL);
  add_include(mix, "-I", dir);
  FOR_EACH (char, from, mix->roles[ROLE_OTHER_HEADERS]->includes) {
    if (text_matches("^/usr(/local)?/include$", from))
      return error_set(error, "the headers in %s cannot be told from the system's", from);
    g_autofree char *from_crt = g_build_filename(from, "crt", NULL);
    if (!link_all(from, dir, CCCL_DIRS " cccl crt", error) ||
        !link_all(from_crt, crt, STUB_HEADER, error))
      return FALSE;
  }
  return link_header(mix->own, "crt/" STUB_HEADER, dir, error);
}

// NVRTC is given its include directories one by one, so a whole set needs no links.
static gboolean mix_headers(const Mix *mix, GError **error) {
  const guint taken = mix->replaced & ROLES_HEADERS;
  const Install *cccl = mix->roles[ROLE_CCCL], *others = mix->roles[ROLE_OTHER_HEADERS];
  if (!taken || (cccl == others && !mix->own->ptxas)) {
    list_extend(mix->mixed->includes, cccl->includes);
    return TRUE;
  }
  const gboolean only_cccl = others == mix->own;
  const Install *donor = only_cccl ? cccl : others;
  g_autofree char *sample =
      install_header(donor, only_cccl ? "cuda/std/type_traits" : "cuda_runtime.h");
  if (!sample)
    return error_set(error, "%s is installed without those headers", donor->version);
  return link_other_headers(mix, error) && link_cccl(mix, error);
}

static gboolean link_tools(const Mix *mix, const char *dir, GError **error) {
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
    const Install *donor = mix->roles[tools[i].role];
    g_autofree char *target = tool_path(donor, tools[i].name);
    g_autofree char *path = g_build_filename(dir, tools[i].name, NULL);
    if (donor == mix->own)
      continue;
    if (!files_is_file(target))
      return error_set(error, "%s is installed without %s", donor->version, tools[i].name);
    if (!files_link(target, path, error))
      return FALSE;
  }
  return TRUE;
}

// In a profile, += puts a value first.
static void edit_profile(const Mix *mix, char **settings) {
  g_autoptr(GString) more = g_string_new("\nPATH += $(_HERE_)/donor:\n");
  if (mix->replaced & ROLES_HEADERS) {
    g_autofree char *flags = list_join(mix->include_flags, " ");
    text_edit(settings, "^(SYSTEM_)?INCLUDES\\b.*", "");
    g_string_append_printf(more, "INCLUDES += %s $(_SPACE_)\n", flags);
  }
  if (mix->replaced & ROLES_OF(ROLE_LIBRARIES)) {
    text_edit(settings, "^LIBRARIES\\b.*", "");
    FOR_EACH (char, dir, mix->mixed->libraries)
      g_string_append_printf(more, "LIBRARIES =+ $(_SPACE_) \"-L%s/stubs\" \"-L%s\"\n", dir, dir);
  }
  g_string_prepend(more, *settings);
  trial_set_text(settings, more->str);
}

// A script would start the real nvcc by its real name, and so with all of its own parts.
static gboolean is_script(const char *path) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  return file && g_mapped_file_get_length(file) > 2 &&
         !memcmp(g_mapped_file_get_contents(file), "#!", 2);
}

// nvcc reads the profile beside the name that it was started by, and takes its tools from PATH.
static gboolean mix_nvcc(const Mix *mix, GError **error) {
  g_autofree char *real_bin = g_build_filename(mix->own->prefix, "bin", NULL);
  g_autofree char *real_nvcc = g_build_filename(real_bin, "nvcc", NULL);
  g_autofree char *real_profile = g_build_filename(real_bin, "nvcc.profile", NULL);
  if (is_script(real_nvcc))
    return error_set(error, "%s is a script, so its parts cannot be replaced", real_nvcc);
  g_autofree char *settings = files_read_text(real_profile, error);
  if (!settings)
    return FALSE;
  edit_profile(mix, &settings);
  g_autofree char *bin = g_build_filename(mix->dir, "bin", NULL);
  g_autofree char *donated = g_build_filename(bin, "donor", NULL);
  g_autofree char *profile = g_build_filename(bin, "nvcc.profile", NULL);
  g_free(mix->mixed->compiler);
  mix->mixed->compiler = g_build_filename(bin, "nvcc", NULL);
  mix->mixed->ptxas = g_strdup(mix->roles[ROLE_PTXAS]->ptxas);
  return link_all(mix->own->prefix, mix->dir, "bin", error) &&
         link_all(real_bin, bin, "nvcc.profile", error) && link_tools(mix, donated, error) &&
         mixed_toolkit_write(profile, settings, error);
}

// A digest of each toolkit in the toolchain, and of the roles that it fills.
static char *build_of(const Toolchain *toolchain) {
  const Install *own = toolchain->roles[ROLE_FRONT_END];
  g_autoptr(GString) identity = g_string_new(own->build);
  g_string_append_printf(identity, "\n%s", own->prefix);
  guint named = toolchain_roles_of(toolchain, own);
  for (Role role = 0; role < ROLE_COUNT; role++) {
    const Install *donor = toolchain->roles[role];
    const guint roles = toolchain_roles_of(toolchain, donor);
    if (roles & ~named)
      g_string_append_printf(identity, "\n%s\n%s\n%u", donor->build, donor->prefix, roles);
    named |= roles;
  }
  return digest_bytes(identity->str, identity->len);
}

// Toolkits with the same front end and headers use the same links to them, so that they can share
// the steps that read headers.
static char *headers_dir_of(const Home *home, const Toolchain *toolchain) {
  Toolchain only_headers = *toolchain;
  for (Role role = 0; role < ROLE_COUNT; role++)
    if (!(ROLES_OF(role) & ROLES_HEADERS))
      only_headers.roles[role] = toolchain->roles[ROLE_FRONT_END];
  g_autofree char *build = build_of(&only_headers);
  return g_strdup_printf("%s/parts/%.16s", home->cache, build);
}

Install *mixed_toolkit_new(const Home *home, const Toolchain *toolchain, GError **error) {
  const Install *own = toolchain->roles[ROLE_FRONT_END];
  g_autoptr(Install) mixed = install_new(own->prefix);
  mixed->build = build_of(toolchain);
  mixed->version = g_strdup(own->version);
  mixed->compiler = g_strdup(own->compiler);
  g_autofree char *dir = g_strdup_printf("%s/parts/%.16s", home->cache, mixed->build);
  g_autoptr(GPtrArray) include_flags = list_new();
  const guint replaced = ROLES_ALL & ~toolchain_roles_of(toolchain, own);
  g_autofree char *headers_dir = headers_dir_of(home, toolchain);
  const Mix mix = {home, toolchain->roles, own, replaced, dir, headers_dir, mixed, include_flags};
  list_extend(mixed->libraries, mix.roles[ROLE_LIBRARIES]->libraries);
  const gboolean is_nvcc = own->ptxas != NULL;
  if (!mix_headers(&mix, error) || (is_nvcc && !mix_nvcc(&mix, error)))
    return NULL;
  return g_steal_pointer(&mixed);
}

const char *mixed_toolkit_tool_not_replaced(const Toolchain *toolchain, const json_t *loaded) {
  const Install *own = toolchain->roles[ROLE_FRONT_END];
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
    const Install *donor = toolchain->roles[tools[i].role];
    if (donor == own)
      continue;
    g_autofree char *own_path = tool_path(own, tools[i].name);
    g_autofree char *donor_path = tool_path(donor, tools[i].name);
    g_autofree char *unwanted = files_resolve(own_path);
    g_autofree char *wanted = files_resolve(donor_path);
    for (size_t n = 0; unwanted && n < json_array_size(loaded); n++) {
      const char *ran = json_string_value(json_array_get(loaded, n));
      if (!g_strcmp0(ran, unwanted) && g_strcmp0(ran, wanted) != 0)
        return tools[i].name;
    }
  }
  return NULL;
}

int mixed_toolkit_cccl_version(const Install *toolkit) {
  g_autofree char *path = install_header(toolkit, "cub/version.cuh");
  g_autofree char *text = path ? files_read_text(path, NULL) : NULL;
  g_autofree char *digits = text ? text_capture("^#\\s*define CUB_VERSION (\\d+)", text, 1) : NULL;
  return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}
