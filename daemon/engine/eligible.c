#include "engine/eligible.h"

#include "base/list.h"
#include "base/text.h"
#include "catalog/releases.h"
#include "model/trial.h"

#include <string.h>

char *eligible_version(const Probe *probe, const char *axis, const char *version) {
  FOR_EACH (Requirement, requirement, probe->requirements) {
    Requirement exact = *requirement;
    if (!strcmp(axis, AXIS_TOOLKIT))
      exact.bound = (char *)releases_compiler(probe_toolkits(probe), requirement->bound);
    if (!strcmp(requirement->subject, axis) && !requirement_holds(&exact, version)) {
      g_autofree char *text = requirement_text(requirement);
      return g_strdup_printf("requires %s", text);
    }
  }
  return NULL;
}

char *eligible_machine(const Recipe *recipe, const Machine *machine, gboolean packing) {
  const Probe *probe = recipe->probe;
  const gboolean needs_gpu = probe_needs_gpu(probe, recipe->variant);
  if (probe->requires_gpu && machine->state == GPU_ABSENT && !(packing && needs_gpu))
    return g_strdup(SKIPPED_WITHOUT_GPU);
  if (needs_gpu && (recipe_fixes_arch(recipe->variant) || probe->form == FORM_SCRIPT))
    return NULL;
  g_autofree char *sm = text_capture("\\d+", recipe->arch, 0);
  return sm ? eligible_version(probe, "sm", sm) : NULL;
}
