// .nv.info is a run of attributes: a byte for the format, a byte for the name, and 16 bits that are
// either the value or the size of one that follows.
#include "build/cubin.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum { EIFMT_SVAL = 4, EIATTR_REGCOUNT = 0x2f, STO_CUDA_ENTRY = 0x10 };

typedef struct {
  guint8 format, name;
  guint16 size;
} Attribute;

typedef struct {
  guint32 symbol, registers;
} RegisterCount;

static Elf_Data *section_data(Elf *elf, const char *wanted) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0)
    return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) &&
        !g_strcmp0(elf_strptr(elf, names, header.sh_name), wanted))
      return elf_getdata(section, NULL);
  }
  return NULL;
}

static guint most_registers(const Elf_Data *info, Elf_Data *symbols) {
  const char *bytes = info->d_buf;
  guint most = 0;
  for (size_t at = 0; at + sizeof(Attribute) + sizeof(RegisterCount) <= info->d_size;) {
    Attribute attribute;
    RegisterCount count;
    memcpy(&attribute, bytes + at, sizeof attribute);
    at += sizeof attribute;
    if (attribute.format != EIFMT_SVAL)
      continue;
    memcpy(&count, bytes + at, sizeof count);
    at += attribute.size;
    GElf_Sym symbol;
    // Functions that are not inlined have a count too.
    if (attribute.name == EIATTR_REGCOUNT && attribute.size == sizeof count &&
        gelf_getsym(symbols, (int)count.symbol, &symbol) && symbol.st_other & STO_CUDA_ENTRY)
      most = MAX(most, count.registers);
  }
  return most;
}

guint cubin_registers(const char *path) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return 0;
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  GElf_Ehdr header;
  const gboolean is_cubin = gelf_getehdr(elf, &header) && header.e_machine == EM_CUDA;
  const Elf_Data *info = is_cubin ? section_data(elf, ".nv.info") : NULL;
  Elf_Data *symbols = is_cubin ? section_data(elf, ".symtab") : NULL;
  const guint most = info && info->d_buf && symbols ? most_registers(info, symbols) : 0;
  elf_end(elf);
  close(fd);
  return most;
}
