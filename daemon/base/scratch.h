// Temporary directories that are removed when freed, or by a later run if their owner was killed.
#pragma once

#include <glib.h>

typedef struct {
  char *path;
  int lock;
} Scratch;

// Makes a directory below `parent`, and clears away those there whose owner is gone.
Scratch *scratch_new(const char *parent, GError **error);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

// A new directory inside `dir`. The caller frees the name.
char *scratch_subdir(const char *dir, GError **error);

// Whether the owner of the scratch directory `path` still runs.
gboolean scratch_is_live(const char *path);

// For directories whose work outlives their owner. `lock` is a descriptor that the caller closes.
char *scratch_claim_new(const char *parent, int *lock, GError **error);
typedef void (*ScratchClaim)(const char *path, int lock, gpointer data);
void scratch_claim_abandoned(const char *parent, ScratchClaim claim, gpointer data);

// Keeps new owners from starting until the descriptor is closed, and says whether there are none.
int scratch_hold_off(const char *parent, gboolean *none);
