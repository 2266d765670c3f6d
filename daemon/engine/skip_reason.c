#include "engine/skip_reason.h"

#include "catalog/releases.h"
#include "model/cell.h"
#include "model/components.h"
#include "model/trial.h"
#include "probe/flags.h"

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

char *skip_reason_for_parts(const BuildSpec *spec, gboolean cannot_mix) {
  const Probe *probe = spec->probe;
  const Toolchain *toolchain = spec->toolchain;
  const gboolean compiled = probe->kind->compiled;
  if (compiled && toolchain_part(toolchain, PART_ARCH, NULL) &&
      build_spec_fixes_arch(spec->variant))
    return g_strdup("its flags name a target; remove that to vary the target");
  if (compiled && toolchain_part(toolchain, PART_HOST_COMPILER, NULL) &&
      (!build_spec_uses_nvcc(probe) || flags_have(spec->variant->flags, FLAGS_HOST_COMPILER)))
    return g_strdup("only nvcc without -ccbin takes the host compiler that it is given");
  if (compiled && toolchain_part(toolchain, PART_PTXAS, NULL) &&
      (build_spec_uses_nvrtc(probe) || probe->compiler == COMPILER_JIT || probe->host_language))
    return g_strdup("it runs no ptxas; `cubisect explain` swaps the one inside NVRTC");
  if (build_spec_uses_nvrtc(probe) &&
      toolchain_part(toolchain, PART_LIBRARY, component_of_list(LIST_LIBNVRTC)))
    return g_strdup("the NVRTC that compiles it is its toolkit; use --axis toolkit");
  return cannot_mix ? g_strdup("this nvcc cannot be given another ptxas") : NULL;
}
