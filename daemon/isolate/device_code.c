#include "isolate/device_code.h"

#include "base/digest.h"
#include "model/fatbin_format.h"
#include "model/trial.h"
#include "replay/recording.h"

#include <gelf.h>
#include <lz4.h>
#include <zstd.h>

enum { STT_CUDA_OBJECT = 13, LARGEST_CODE = 1 << 30 };

typedef struct {
  DeviceCode *code;
  int sm;
  GPtrArray *parts; // of the digest
} CodeReader;

void device_code_free(DeviceCode *code) {
  if (!code)
    return;
  g_hash_table_unref(code->kernels);
  g_ptr_array_unref(code->variables);
  FREE_ALL(code->ptx, code->digest, code);
}

// The compiler makes variables of its own for strings and tables, which need not agree between
// builds and never change. The objects of Thrust and libcu++ are empty.
static void add_variable(DeviceCode *code, const char *name) {
  if (g_utf8_validate(name, -1, NULL) && *name &&
      !text_matches(
          "^(\\$|\\.|__(unnamed|cudart|const|T\\d|nv_(?!static)))|(4cuda|6thrust|3cub)\\d", name))
    list_add_once(code->variables, name);
}

static void read_ptx(CodeReader *reader, const char *bytes, size_t size, gboolean is_run) {
  DeviceCode *code = reader->code;
  g_autofree char *raw = g_strndup(bytes, size);
  trial_set_text(&code->ptx, raw);
  if (!is_run)
    return;
  g_autofree char *plain = g_strdup(code->ptx);
  text_edit(&plain, "//.*|^\\.version.*", "");
  g_autofree char *digest = digest_bytes(plain, strlen(plain));
  list_add(reader->parts, digest);
  g_autoptr(GPtrArray) kernels = text_capture_all("\\.entry\\s+([\\w$]+)", plain);
  FOR_EACH (char, kernel, kernels)
    g_hash_table_insert(code->kernels, g_strdup(kernel), g_strdup(digest));
  g_autoptr(GPtrArray) variables = text_capture_all(
      "^(?:\\.visible |\\.weak )?\\.(?:global|const) .*?\\.[bufs]\\d+ ([\\w$]+)", plain);
  FOR_EACH (char, variable, variables)
    add_variable(code, variable);
  code->has_pointers |=
      text_matches("^\\.(visible \\.)?(global|const) .*= .*[({ ,][A-Za-z_]", plain);
}

static void read_elf(CodeReader *reader, char *bytes, size_t size);

static GBytes *unpack_entry(const FatbinEntry *entry, const char *packed) {
  if (!(entry->flags & (FATBIN_LZ4 | FATBIN_ZSTD)))
    return g_bytes_new(packed, entry->size);
  if (entry->compressed_size > entry->size || entry->plain_size > LARGEST_CODE)
    return g_bytes_new("", 0);
  char *plain = g_malloc(entry->plain_size);
  const size_t size =
      entry->flags & FATBIN_ZSTD
          ? ZSTD_decompress(plain, entry->plain_size, packed, entry->compressed_size)
          : (size_t)LZ4_decompress_safe(packed, plain, (int)entry->compressed_size,
                                        (int)entry->plain_size);
  return g_bytes_new_take(plain, size <= entry->plain_size ? size : 0);
}

// As the driver does, this takes the newest cubin that the GPU runs, or else the newest such PTX.
// NOLINTNEXTLINE(misc-no-recursion): a host object holds a fatbin, which holds cubins
static void read_fatbin(CodeReader *reader, const char *bytes, size_t size) {
  FatbinHeader header = {0};
  memcpy(&header, bytes, MIN(size, sizeof header));
  if (header.magic != FATBIN_MAGIC)
    return;
  const guint sm = (guint)reader->sm;
  FatbinEntry best[FATBIN_CUBIN + 1] = {0}, entry;
  const char *places[FATBIN_CUBIN + 1] = {0};
  size = MIN(size, header.header_size + header.size);
  for (size_t at = header.header_size; at + sizeof entry <= size;
       at += entry.header_size + entry.size) {
    memcpy(&entry, bytes + at, sizeof entry);
    if (entry.header_size < sizeof entry || entry.size > size ||
        at + entry.header_size + entry.size > size)
      break;
    const gboolean fits =
        !sm || (entry.sm <= sm && (entry.kind == FATBIN_PTX || entry.sm / 10 == sm / 10));
    if (entry.kind <= FATBIN_CUBIN && fits && entry.sm >= best[entry.kind].sm) {
      best[entry.kind] = entry;
      places[entry.kind] = bytes + at + entry.header_size;
    }
  }
  for (int kind = FATBIN_PTX; kind <= FATBIN_CUBIN; kind++) {
    gsize length = 0;
    g_autofree char *code =
        places[kind] ? g_bytes_unref_to_data(unpack_entry(&best[kind], places[kind]), &length)
                     : NULL;
    if (length && kind == FATBIN_PTX)
      read_ptx(reader, code, length, !places[FATBIN_CUBIN]);
    else if (length)
      read_elf(reader, code, length);
  }
}

static void read_symbols(CodeReader *reader, Elf *elf, const GElf_Shdr *table, Elf_Data *data,
                         gboolean is_cubin) {
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
    const char *name = elf_strptr(elf, table->sh_link, symbol.st_name);
    const int type = GELF_ST_TYPE(symbol.st_info);
    GElf_Shdr section;
    const char *place = gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section)
                            ? elf_strptr(elf, names, section.sh_name)
                            : NULL;
    if (name && !is_cubin && symbol.st_shndx == SHN_UNDEF)
      list_add(reader->parts, name);
    if (name && place && is_cubin && (type == STT_OBJECT || type == STT_CUDA_OBJECT) &&
        (g_str_has_prefix(place, ".nv.global") || !strcmp(place, ".nv.constant3")))
      add_variable(reader->code, name);
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_section(CodeReader *reader, const char *name, const GElf_Shdr *header,
                         const Elf_Data *data, gboolean is_cubin) {
  if (!is_cubin && (!strcmp(name, ".nv_fatbin") || !strcmp(name, "__nv_relfatbin"))) {
    read_fatbin(reader, data->d_buf, data->d_size);
    return;
  }
  if (is_cubin && g_str_has_prefix(name, ".rel") &&
      (g_str_has_suffix(name, ".nv.global.init") || g_str_has_suffix(name, ".nv.constant3")))
    reader->code->has_pointers = TRUE;
  if (!(header->sh_flags & SHF_ALLOC) || header->sh_type == SHT_NOTE ||
      !strcmp(name, "__nv_module_id"))
    return;
  char *digest = digest_bytes(data->d_buf, data->d_size);
  g_ptr_array_add(reader->parts, digest);
  if (is_cubin && g_str_has_prefix(name, ".text."))
    g_hash_table_insert(reader->code->kernels, g_strdup(name + strlen(".text.")), g_strdup(digest));
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_elf(CodeReader *reader, char *bytes, size_t size) {
  elf_version(EV_CURRENT);
  Elf *elf = elf_memory(bytes, size);
  GElf_Ehdr file;
  size_t names = 0;
  const gboolean is_whole = gelf_getehdr(elf, &file) && elf_getshdrstrndx(elf, &names) == 0;
  for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    const char *name =
        gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
    Elf_Data *data = name ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf || !data->d_size)
      continue;
    if (header.sh_type == SHT_SYMTAB)
      read_symbols(reader, elf, &header, data, file.e_machine == EM_CUDA);
    else
      read_section(reader, name, &header, data, file.e_machine == EM_CUDA);
  }
  elf_end(elf);
}

DeviceCode *device_code_read(const char *path, int sm) {
  g_autoptr(GPtrArray) parts = list_new();
  CodeReader reader = {STRUCT_NEW(DeviceCode, .kernels = TABLE_OF(g_free), .variables = list_new()),
                       sm, parts};
  gsize size = 0;
  g_autofree char *bytes = files_read(path, FILES_MOST_MIB, &size, NULL);
  const guint32 magic = FATBIN_MAGIC;
  if (bytes && g_str_has_prefix(bytes, ELFMAG))
    read_elf(&reader, bytes, size);
  else if (bytes && !strncmp(bytes, (const char *)&magic, sizeof magic))
    read_fatbin(&reader, bytes, size);
  else if (bytes)
    read_ptx(&reader, bytes, size, TRUE);
  reader.code->digest = digest_list(parts);
  return reader.code;
}

const char *device_code_match(const GPtrArray *names, const char *name) {
  FOR_EACH (char, each, names)
    if (recording_names_match(each, name))
      return each;
  return NULL;
}

gboolean device_code_has_kernel(const DeviceCode *code, const char *name) {
  g_autoptr(GList) kernels = g_hash_table_get_keys(code->kernels);
  for (const GList *each = kernels; each; each = each->next)
    if (recording_names_match(each->data, name))
      return TRUE;
  return FALSE;
}
