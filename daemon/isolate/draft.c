#include "isolate/draft.h"

#include "model/launch_files.h"
#include "probe/compile_commands.h"
#include "probe/directives.h"
#include "probe/flags.h"
#include "probe/probe_copy.h"

#define RELOCATABLE "-dc --device-c -rdc --relocatable-device-code"

void draft_free(Draft *draft) {
  if (!draft)
    return;
  UNREF_LISTS(draft->flags, draft->headers);
  FREE_ALL(draft->file, draft->code, draft);
}

// Takes `flags`.
static Draft *draft_new(const char *extension, const char *code, Compiler compiler,
                        GPtrArray *flags) {
  return STRUCT_NEW(Draft, g_strconcat("probe", extension, NULL), g_utf8_make_valid(code, -1),
                    compiler, flags, LIST_OF(copied_file_free));
}

// nvcc hands these to the host compiler.
static GPtrArray *through_nvcc(const GPtrArray *host_flags) {
  GPtrArray *flags = list_new();
  g_autoptr(GPtrArray) groups = flags_groups(host_flags);
  FOR_EACH (GPtrArray, group, groups) {
    const char *option = group->pdata[0];
    if (text_matches("^-([DUI]|(isystem|include|c|O\\d)$)", option))
      list_extend(flags, group);
    else if (g_str_has_prefix(option, "-std="))
      g_ptr_array_add(flags, text_replace(option, "gnu++", "c++"));
    else if (text_matches("^-[Wfm][^,]*$", option))
      list_addf(flags, "-Xcompiler=%s", option);
  }
  return flags;
}

Draft *draft_of_compile(const BuildCommand *command) {
  g_autofree char *code = files_read_text(command->source, NULL);
  if (!code)
    return NULL;
  g_autoptr(GPtrArray) languages = flags_values(command->flags, "-x --x");
  const gboolean is_cuda = command->is_nvcc && list_has(languages, "cu");
  g_autoptr(GPtrArray) typed =
      command->is_nvcc ? list_copy(command->flags) : through_nvcc(command->flags);
  // A probe gets the host compiler that its project got, and the toolkit's libraries as it needs
  // them.
  flags_remove(typed, FLAGS_HOST_COMPILER " -L --library-path -t --threads");
  return draft_new(is_cuda ? ".cu" : strrchr(command->source, '.'), code, COMPILER_NVCC,
                   compile_commands_flags(typed, command->dir, command->source));
}

static gboolean is_linked_by(const BuildCommand *command, const BuildCommand *link) {
  gboolean has_archives = FALSE;
  FOR_EACH (char, word, link->flags) {
    g_autofree char *path = g_canonicalize_filename(word, link->dir);
    if (!strcmp(path, command->output))
      return TRUE;
    // CMake keeps the objects of libNAME.a in NAME.dir.
    g_autofree char *target = text_capture("lib([^/]+)\\.a$", word, 1);
    g_autofree char *dir = target ? g_strdup_printf("/%s.dir/", target) : NULL;
    has_archives |= dir && strstr(command->output, dir);
  }
  return has_archives;
}

// They become a shared library that may lack no symbol, so that it needs no main and no GPU.
Draft *draft_of_link(const BuildCommand *link, const GPtrArray *commands) {
  g_autoptr(Draft) draft = NULL;
  FOR_EACH (BuildCommand, command, commands) {
    if (!command->source || !is_linked_by(command, link))
      continue;
    g_autoptr(Draft) own = draft_of_compile(command);
    if (!draft || !own) {
      draft = draft ? draft : g_steal_pointer(&own);
      continue;
    }
    g_autoptr(GPtrArray) groups = flags_groups(own->flags);
    FOR_EACH (GPtrArray, group, groups)
      if (!list_has(draft->flags, group->pdata[group->len - 1]) &&
          (flags_group_is(group, FLAGS_INCLUDE_DIR " " RELOCATABLE) ||
           g_str_has_prefix(group->pdata[0], "-D")))
        list_extend(draft->flags, group);
    list_add(draft->flags, command->source);
  }
  if (!draft)
    return NULL;
  if (flags_have(draft->flags, "-dc --device-c"))
    list_add(draft->flags, "-rdc=true");
  flags_remove(draft->flags, FLAGS_PHASE);
  FOR_EACH (char, word, link->flags)
    if (text_matches("^-l(?!ib$|ineinfo|cudart|cudadevrt)|^-dlto$", word))
      list_add_once(draft->flags, word);
  g_autoptr(GPtrArray) shared = list_split("-shared -Xcompiler=-fPIC -Xlinker=--no-undefined", " ");
  list_extend(draft->flags, shared);
  return g_steal_pointer(&draft);
}

Draft *draft_of_probe(const Probe *probe, const Variant *variant) {
  g_autofree char *code = NULL;
  g_free(directives_lift(probe, &(Overrides){0}, 0, &code));
  g_autofree char *source = g_build_filename(probe->dir, probe->file, NULL);
  return draft_new(".cu", code, COMPILER_NVCC,
                   compile_commands_flags(variant->flags, probe->dir, source));
}

// A program may also name the directory that its Python package has for the toolkit's headers.
static void add_nvrtc_option(GPtrArray *flags, const char *option) {
  g_autofree char *dir = text_capture("^(?:-I\\s*|--include-path=)(.+)", option, 1);
  if (dir && !flags_is_toolkit_dir(dir) && files_is_dir(dir))
    list_addf(flags, "-I%s", dir);
  else if (!dir && !text_matches("^--?(no-cache|pch|create-pch|use-pch)", option))
    list_add(flags, option);
}

Draft *draft_of_nvrtc(const char *path) {
  gsize size = 0;
  g_autofree char *bytes = files_read(path, FILES_MOST_MIB, &size, NULL);
  if (!bytes || *bytes != SOURCE_CODE)
    return NULL;
  Draft *draft = draft_new(".cu", bytes + 1, COMPILER_NVRTC, list_new());
  g_autoptr(GString) code = g_string_new(draft->code);
  const char *header = "";
  for (const char *at = bytes; at < bytes + size; at += strlen(at) + 1) {
    const gboolean is_inside = *header && *header != '/' && !strstr(header, "..");
    if (*at == SOURCE_OPTION && g_utf8_validate(at, -1, NULL))
      add_nvrtc_option(draft->flags, at + 1);
    else if (*at == SOURCE_HEADER_NAME)
      header = at + 1;
    else if (*at == SOURCE_HEADER_TEXT && is_inside)
      g_ptr_array_add(draft->headers, copied_file_new(header, at + 1, strlen(at + 1)));
    else if (*at == SOURCE_NAME_EXPRESSION) // NVRTC instantiates a template only if it is named
      g_string_append_printf(code, "\n__device__ void *instance_%zu() { return (void *)%s; }\n",
                             (size_t)(at - bytes), at + 1);
  }
  if (draft->headers->len)
    list_add(draft->flags, "-I.");
  trial_set_text(&draft->code, code->str);
  return draft;
}

// Its lines of debugging information would name local paths.
Draft *draft_of_ptx(const char *ptx) {
  Draft *draft = draft_new(".ptx", ptx, COMPILER_PTXAS, list_new());
  text_edit(&draft->code, "^\\h*\\.(loc|file)\\h.*\\n|^\\h*\\.section\\h+\\.debug[^}]*\\}", "");
  text_edit(&draft->code, "^(\\.target\\h+\\w+), debug", "\\1");
  return draft;
}

gboolean draft_drop_targets(Draft *draft) {
  const guint before = draft->flags->len;
  flags_remove(draft->flags, FLAGS_TARGETS);
  return draft->flags->len < before;
}

void draft_drop_host_flags(Draft *draft) {
  draft_drop_targets(draft);
  flags_remove(draft->flags,
               FLAGS_PHASE " " RELOCATABLE " " FLAGS_LTO " -Xlinker --linker-options");
  g_autoptr(GPtrArray) groups = flags_groups(draft->flags);
  g_ptr_array_set_size(draft->flags, 0);
  FOR_EACH (GPtrArray, group, groups)
    if (!flags_is_input(group, 0) && !text_matches("^-(L|l(?!ineinfo))", group->pdata[0]))
      list_extend(draft->flags, group);
}
