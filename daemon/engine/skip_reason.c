#include "engine/skip_reason.h"

#include "catalog/releases.h"
#include "model/trial.h"

char *skip_reason_for_version(const Probe *probe, const char *axis, const char *version) {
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

char *skip_reason_for_machine(const BuildSpec *spec, const Machine *machine, gboolean packing) {
  const Probe *probe = spec->probe;
  const gboolean needs_gpu = probe_needs_gpu(probe, spec->variant);
  if (probe->requires_gpu && machine->state == GPU_ABSENT && !(packing && needs_gpu))
    return g_strdup(SKIPPED_WITHOUT_GPU);
  if (needs_gpu && (build_spec_fixes_arch(spec->variant) || !probe->kind->compiled))
    return NULL;
  g_autofree char *sm = text_capture("\\d+", spec->arch, 0);
  return sm ? skip_reason_for_version(probe, "sm", sm) : NULL;
}
