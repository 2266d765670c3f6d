#include "build/libraries.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

// The name in entry `index` of a section, if that entry is of the kind that is wanted; else NULL.
typedef const char *(*NameAt)(Elf *elf, const GElf_Shdr *header, Elf_Data *data, int index);

static const char *needed_at(Elf *elf, const GElf_Shdr *header, Elf_Data *data, int index) {
  GElf_Dyn entry;
  if (!gelf_getdyn(data, index, &entry) || entry.d_tag != DT_NEEDED)
    return NULL;
  return elf_strptr(elf, header->sh_link, entry.d_un.d_val);
}

static const char *defined_at(Elf *elf, const GElf_Shdr *header, Elf_Data *data, int index) {
  GElf_Sym symbol;
  if (!gelf_getsym(data, index, &symbol) || symbol.st_shndx == SHN_UNDEF)
    return NULL;
  return elf_strptr(elf, header->sh_link, symbol.st_name);
}

static GPtrArray *names_in(const char *path, guint section_type, NameAt name_at) {
  GPtrArray *names = list_new();
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return names;
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != section_type || !header.sh_entsize)
      continue;
    Elf_Data *data = elf_getdata(section, NULL);
    for (guint i = 0; data && i < data->d_size / header.sh_entsize; i++) {
      const char *name = name_at(elf, &header, data, (int)i);
      if (name && g_utf8_validate(name, -1, NULL))
        list_add(names, name);
    }
  }
  elf_end(elf);
  close(fd);
  return names;
}

static GPtrArray *needed_names(const char *path) { return names_in(path, SHT_DYNAMIC, needed_at); }

gboolean libraries_defines(const char *object, const char *symbol) {
  g_autoptr(GPtrArray) names = names_in(object, SHT_SYMTAB, defined_at);
  return list_has(names, symbol);
}

static gboolean add_from(GPtrArray *paths, const GPtrArray *dirs, const char *name) {
  FOR_EACH (char, dir, dirs) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (!files_is_file(path))
      continue;
    if (!list_has(paths, path) && g_str_has_prefix(name, "libnvrtc."))
      files_glob(paths, dir, "libnvrtc-builtins.so.*"); // it loads this one by itself
    list_add_once(paths, path);
    return TRUE;
  }
  return FALSE;
}

static gboolean has_library(const GPtrArray *paths, const Component *library) {
  FOR_EACH (char, path, paths)
    if (component_of_file(path) == library)
      return TRUE;
  return FALSE;
}

// Under each name by which dlopen() may ask for it.
static void add_whole(GPtrArray *paths, const Install *library) {
  g_autoptr(GPtrArray) names = files_list(library->libraries->pdata[0]);
  FOR_EACH (char, name, names)
    if (text_matches("^lib[a-zA-Z]+\\.so(\\.\\d+)?$", name))
      add_from(paths, library->libraries, name);
}

GPtrArray *libraries_needed(const char *program, const BuildSpec *spec, const Component **lacking) {
  GPtrArray *paths = list_new();
  g_autoptr(GPtrArray) additions = build_spec_additions(spec);
  for (guint i = 0; i <= paths->len; i++) {
    g_autoptr(GPtrArray) names = needed_names(i ? paths->pdata[i - 1] : program);
    FOR_EACH (char, name, names) {
      gboolean found = FALSE;
      FOR_EACH (Install, other, additions)
        found = found || add_from(paths, other->libraries, name);
      // A distribution's toolkit shares a directory with libc and the driver, which stay behind.
      if (!found && text_matches("^lib(cu(?!da\\.|rl|ps|rses)|nv(?!idia)|npp|nccl)", name))
        found = add_from(paths, spec->toolkit->libraries, name);
      const Component *component = found ? NULL : component_of_file(name);
      if (lacking && component && component->links)
        *lacking = component;
      if (!found && spec->host && text_matches("^lib(stdc\\+\\+|gcc_s|gomp|atomic)\\.", name))
        add_from(paths, spec->host->runtime, name);
    }
    // A supplied library that it is not linked with may be one that it loads by itself.
    for (guint n = 0; i == paths->len && spec->supplied && n < spec->supplied->len; n++)
      if (!has_library(paths, ((Install *)spec->supplied->pdata[n])->library))
        add_whole(paths, spec->supplied->pdata[n]);
  }
  return paths;
}
