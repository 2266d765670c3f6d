#include "build/toolchain.h"

#include "model/cell.h"

Toolchain *toolchain_new(void) {
  Toolchain *toolchain = g_new0(Toolchain, 1);
  toolchain->axes = g_ptr_array_new();
  toolchain->others = g_hash_table_new(g_str_hash, g_str_equal);
  return toolchain;
}

Toolchain *toolchain_copy(const Toolchain *toolchain) {
  Toolchain *copy = toolchain_new();
  memcpy(copy->roles, toolchain->roles, sizeof copy->roles);
  FOR_EACH (char, axis, toolchain->axes)
    toolchain_set(copy, axis, toolchain_get(toolchain, axis));
  copy->host = toolchain->host;
  copy->host_problem = g_strdup(toolchain->host_problem);
  copy->arch = g_strdup(toolchain->arch);
  copy->arch_asked = toolchain->arch_asked;
  return copy;
}

void toolchain_free(Toolchain *toolchain) {
  if (!toolchain)
    return;
  g_ptr_array_unref(toolchain->axes);
  g_hash_table_unref(toolchain->others);
  FREE_ALL(toolchain->host_problem, toolchain->arch, toolchain);
}

void toolchain_set(Toolchain *toolchain, const char *axis, const Install *install) {
  if (!strcmp(axis, AXIS_TOOLKIT))
    toolchain_replace(toolchain, ROLES_ALL, install);
  else if (g_hash_table_insert(toolchain->others, (gpointer)axis, (gpointer)install))
    g_ptr_array_add(toolchain->axes, (gpointer)axis);
}

const Install *toolchain_get(const Toolchain *toolchain, const char *axis) {
  return !strcmp(axis, AXIS_TOOLKIT) ? toolchain->roles[ROLE_FRONT_END]
                                     : g_hash_table_lookup(toolchain->others, axis);
}

void toolchain_replace(Toolchain *toolchain, guint roles, const Install *toolkit) {
  for (Role role = 0; role < ROLE_COUNT; role++)
    if (roles & ROLES_OF(role))
      toolchain->roles[role] = toolkit;
}

guint toolchain_roles_of(const Toolchain *toolchain, const Install *toolkit) {
  guint roles = 0;
  for (Role role = 0; role < ROLE_COUNT; role++)
    if (toolchain->roles[role] == toolkit)
      roles |= ROLES_OF(role);
  return roles;
}

const Install *toolchain_donor(const Toolchain *toolchain) {
  for (Role role = 0; role < ROLE_FRONT_END; role++)
    if (toolchain->roles[role] != toolchain->roles[ROLE_FRONT_END])
      return toolchain->roles[role];
  return NULL;
}

const Install *toolchain_part(const Toolchain *toolchain, Part part, const Component *library) {
  FOR_EACH (char, axis, toolchain->axes) {
    const Install *install = toolchain_get(toolchain, axis);
    if (install && install->part == part && install->library == library)
      return install;
  }
  return NULL;
}
