// Files built into the program. CMakeLists.txt lists them.
#pragma once

typedef struct {
  const char *path; // from the top of the source tree
  const char *text;
} Asset;

// Ends with a NULL path.
extern const Asset assets[];

// The text of an asset, or NULL.
const char *asset_text(const char *path);
