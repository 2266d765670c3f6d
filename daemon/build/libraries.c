#include "build/libraries.h"

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static void read_section(GPtrArray *names, Elf *elf, Elf_Scn *section) {
  GElf_Shdr header;
  Elf_Data *data = elf_getdata(section, NULL);
  if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC || !data)
    return;
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
    const char *name =
        entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
    if (name && g_utf8_validate(name, -1, NULL))
      list_add(names, name);
  }
}

static GPtrArray *needed_names(const char *path) {
  GPtrArray *names = list_new();
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return names;
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
    read_section(names, elf, section);
  elf_end(elf);
  close(fd);
  return names;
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

GPtrArray *libraries_needed(const char *program, const Recipe *recipe) {
  GPtrArray *paths = list_new();
  for (guint i = 0; i <= paths->len; i++) {
    g_autoptr(GPtrArray) names = needed_names(i ? paths->pdata[i - 1] : program);
    FOR_EACH (char, name, names) {
      gboolean found = FALSE;
      FOR_EACH (Install, other, recipe->others)
        found = found || add_from(paths, other->libraries, name);
      // A distribution's toolkit shares a directory with libc and the driver, which stay behind.
      if (!found && text_matches("^lib(cu(?!da\\.|rl|ps|rses)|nv(?!idia)|npp|nccl)", name))
        add_from(paths, recipe->toolkit->libraries, name);
    }
  }
  return paths;
}
