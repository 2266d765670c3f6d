// Toolkits with some parts taken from another. They are made of links in the cache, so nothing that
// is installed is touched. A part is replaced, not just put first, so what the donor lacks is gone.
#pragma once

#include "base/home.h"
#include "catalog/install.h"

// Bits. The front end is the one part that stays with the toolkit.
typedef enum {
  PART_CCCL = 1 << 0,
  PART_OTHER_HEADERS = 1 << 1,
  PART_LIBRARIES = 1 << 2,
  PART_PTXAS = 1 << 3,
  PART_NVLINK = 1 << 4,
  PART_FATBINARY = 1 << 5,
} ToolkitPart;

enum {
  PARTS_HEADERS = PART_CCCL | PART_OTHER_HEADERS,
  PARTS_TOOLS = PART_PTXAS | PART_NVLINK | PART_FATBINARY,
};

// The toolkit `own` with the `parts` of `donor`. Of NVRTC, only the headers can be replaced.
Install *mixed_toolkit_new(const Home *home, const Install *own, const Install *donor, guint parts,
                           GError **error);

// CCCL 3 refuses runtime headers of another version than the compiler's. Gives an include directory
// with the toolkit's copy of that check turned off, or NULL if none is needed. The caller frees it.
char *mixed_toolkit_without_version_check(const Home *home, const Install *toolkit);

// Writes a file in the cache, unless it is as it should be: a compile may be reading it.
gboolean mixed_toolkit_write(const char *path, const char *text, GError **error);

// The name of a tool among `parts` that was taken from `own` after all, or NULL. `loaded` is a
// trial's.
const char *mixed_toolkit_tool_not_replaced(const Install *own, const Install *donor, guint parts,
                                            const json_t *loaded);

// CUB_VERSION of the CCCL in a toolkit, such as 200802; or 0.
int mixed_toolkit_cccl_version(const Install *toolkit);
