#include "launches/images.h"

#include "model/fatbin_format.h"

#include <dlfcn.h>
#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Image {
  struct Image *next;
  void *handle;
  bool is_library;
  const void *bytes;
  void *copy;    // of bytes that the program may free; or NULL
  uint64_t hash; // once it is saved
} Image;

static Image *images;

static bool has_magic(const void *image, uint32_t magic) {
  return !strncmp(image, (const char *)&magic, sizeof magic);
}

static size_t size_of(const void *image) {
  if (has_magic(image, FATBIN_MAGIC)) {
    const FatbinHeader *header = image;
    return header->header_size + header->size;
  }
  if (strncmp(image, ELFMAG, SELFMAG) != 0)
    return strlen(image);
  const Elf64_Ehdr *elf = image;
  const size_t sections = elf->e_shoff + (size_t)elf->e_shnum * elf->e_shentsize;
  const size_t segments = elf->e_phoff + (size_t)elf->e_phnum * elf->e_phentsize;
  return sections > segments ? sections : segments;
}

uint64_t images_hash(const void *image) { return hash_more(HASH_START, image, size_of(image)); }

// `explain` swaps those libraries whole, and they hold thousands of images.
static bool is_nvidias(const char *path) {
  static const char *const names[] = {"/libcublas",   "/libcudnn",    "/libcufft", "/libcurand",
                                      "/libcusolver", "/libcusparse", "/libnccl",  "/libnpp"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strstr(path, names[i]))
      return true;
  return false;
}

void images_add(void *handle, bool is_library, const void *image) {
  if (has_magic(image, FATBIN_WRAPPER_MAGIC))
    image = ((const FatbinWrapper *)image)->fatbin;
  Dl_info place;
  // A program may read a cubin into a static buffer, and use that again.
  const bool is_in_file =
      has_magic(image, FATBIN_MAGIC) && dladdr(image, &place) && place.dli_fname;
  if (is_in_file && is_nvidias(place.dli_fname))
    return;
  void *copy = is_in_file ? NULL : calloc(size_of(image) + 1, 1);
  if (copy)
    memcpy(copy, image, size_of(image));
  Image *added = is_in_file || copy ? malloc(sizeof(Image)) : NULL;
  if (!added) {
    free(copy);
    return;
  }
  *added = (Image){images, handle, is_library, copy ? copy : image, copy, 0};
  images = added;
}

void images_remove(void *handle) {
  Image **link = &images;
  while (*link && (*link)->handle != handle)
    link = &(*link)->next;
  Image *image = *link;
  if (!image)
    return;
  *link = image->next;
  free(image->copy);
  free(image);
}

// Asking a library for its module loads it, so only those with a kernel of that name are asked.
static bool is_image_of(const Image *image, void *module, const char *name) {
  void *kernel = NULL, *its_module = NULL;
  if (!image->is_library)
    return image->handle == module;
  return !REAL(cuLibraryGetKernel, (void **, void *, const char *))(&kernel, image->handle, name) &&
         !REAL(cuLibraryGetModule, (void **, void *))(&its_module, image->handle) &&
         its_module == module;
}

// Triton keeps each kernel's PTX beside its cubin.
static void save_tritons_ptx(uint64_t hash, const char *name) {
  const char *cache = getenv("TRITON_CACHE_DIR");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/*/%s.cubin", cache ? cache : "", name);
  glob_t found;
  if (!cache || glob(path, 0, NULL, &found) != 0)
    return;
  for (char **each = found.gl_pathv; *each; each++) {
    snprintf(path, sizeof path, "%.*s.ptx", (int)(strrchr(*each, '.') - *each), *each);
    char *cubin = launch_read(*each), *ptx = launch_read(path);
    if (cubin && ptx && images_hash(cubin) == hash)
      launch_save(hash, LAUNCH_PTX, ptx, strlen(ptx));
    free(cubin);
    free(ptx);
  }
  globfree(&found);
}

uint64_t images_save(void *module, const char *name) {
  Image *image = images;
  while (image && !is_image_of(image, module, name))
    image = image->next;
  if (image && !image->hash) {
    image->hash = images_hash(image->bytes);
    launch_save(image->hash, LAUNCH_IMAGE, image->bytes, size_of(image->bytes));
    save_tritons_ptx(image->hash, name);
  }
  return image ? image->hash : 0;
}
