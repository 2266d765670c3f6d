// What a probe is built with: one install for each role. Usually one toolkit fills all of its
// roles. A sweep varies one axis of a toolchain, and an experiment replaces one role.
#pragma once

#include "catalog/catalog.h"

// The roles within a toolkit. Their numbers are part of the identity of stored cells.
typedef enum {
  ROLE_CCCL,
  ROLE_OTHER_HEADERS,
  ROLE_LIBRARIES,
  ROLE_PTXAS,
  ROLE_NVLINK,
  ROLE_FATBINARY,
  ROLE_FRONT_END, // its install gives the toolchain its version on the toolkit axis
  ROLE_COUNT
} Role;

// Sets of roles.
#define ROLES_OF(role) (1U << (role))
#define ROLES_HEADERS (ROLES_OF(ROLE_CCCL) | ROLES_OF(ROLE_OTHER_HEADERS))
#define ROLES_TOOLS (ROLES_OF(ROLE_PTXAS) | ROLES_OF(ROLE_NVLINK) | ROLES_OF(ROLE_FATBINARY))
#define ROLES_ALL (ROLES_OF(ROLE_COUNT) - 1)

// It borrows its installs and the names of its axes.
typedef struct {
  const Install *roles[ROLE_COUNT]; // all NULL for a script that uses no toolkit
  GPtrArray *axes;                  // the other axes, in the order in which they were first set
  GHashTable *others;               // one of those -> its Install, unless it is left out
  const HostCompiler *host;         // or NULL
  char *host_problem;               // why a host compiler that is needed is missing, or NULL
  char *arch;                       // the target; "" for a script
  gboolean arch_asked;              // the user chose it, and it is not the default
} Toolchain;

Toolchain *toolchain_new(void);
Toolchain *toolchain_copy(const Toolchain *toolchain);
void toolchain_free(Toolchain *toolchain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchain, toolchain_free)

// Sets its version on any axis but the driver. NULL leaves the axis out, but keeps its place.
void toolchain_set(Toolchain *toolchain, const char *axis, const Install *install);
const Install *toolchain_get(const Toolchain *toolchain, const char *axis);

// The install that replaces a part, or NULL. `library` says which, for PART_LIBRARY.
const Install *toolchain_part(const Toolchain *toolchain, Part part, const Component *library);
// Gives a set of roles to `toolkit`.
void toolchain_replace(Toolchain *toolchain, guint roles, const Install *toolkit);

// The set of roles that `toolkit` fills.
guint toolchain_roles_of(const Toolchain *toolchain, const Install *toolkit);

// The first toolkit in it besides the front end's, or NULL if one toolkit fills every role.
const Install *toolchain_donor(const Toolchain *toolchain);
