// The device code that a process has loaded. The caller holds one lock around these calls.
#pragma once

#include "launches/driver.h"

// `handle` is the module or, with `is_library`, the library that `image` was loaded as.
void images_add(void *handle, bool is_library, const void *image);
void images_remove(void *handle);
// Saves the image of the module, which has a kernel `name`, and gives its hash. 0 if it is not
// known, or belongs to one of NVIDIA's libraries.
uint64_t images_save(void *module, const char *name);
// Of a cubin, a fatbin or PTX.
uint64_t images_hash(const void *image);
