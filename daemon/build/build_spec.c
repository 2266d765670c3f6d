#include "build/build_spec.h"

#include "base/assets.h"
#include "base/child.h"
#include "model/version.h"
#include "probe/flags.h"
#include "probe/source.h"

#define OUTPUT BUILD_WORK "/" BUILD_OUTPUT

gboolean build_spec_uses_nvrtc(const Probe *probe) {
  return probe->language == LANGUAGE_CUDA && !strcmp(probe_toolkits(probe), "nvrtc");
}

gboolean build_spec_uses_nvcc(const Probe *probe) {
  return probe->language == LANGUAGE_CUDA && !build_spec_uses_nvrtc(probe);
}

// "native" would make the result depend on a GPU that the cache knows nothing of, so we resolve it.
gboolean build_spec_fixes_arch(const Variant *variant) {
  g_autofree char *arch = flags_arch(variant->flags);
  return arch && strcmp(arch, "native") != 0;
}

static gboolean allows(const Probe *probe, const char *sm) {
  FOR_EACH (Requirement, requirement, probe->requirements)
    if (!strcmp(requirement->subject, "sm") && !requirement_holds(requirement, sm))
      return FALSE;
  return TRUE;
}

char *build_spec_arch(const Probe *probe, const Variant *variant, const char *preferred) {
  // From sm_80 upwards, then downwards.
  static const char *const targets[] = {"80",  "86",  "87", "89", "90", "100", "103", "110",
                                        "120", "121", "75", "70", "61", "60",  "52",  "50"};
  if (!probe->kind->compiled)
    return g_strdup("");
  if (build_spec_fixes_arch(variant))
    return flags_arch(variant->flags);
  g_autofree char *own =
      probe->language == LANGUAGE_PTX ? source_ptx_setting(probe, ".target") : NULL;
  // PTX for sm_90a assembles for that target alone.
  if (own && (text_matches("\\d[af]$", own) || (!preferred && version_compare(own, "sm_80") > 0)))
    return g_steal_pointer(&own);
  if (preferred)
    return g_strdup(preferred);
  // These instructions exist on one architecture only.
  if (text_matches("\\btcgen05\\.\\w", probe->source) && allows(probe, "100"))
    return g_strdup("sm_100");
  if (text_matches("\\b(wgmma|setmaxnreg)\\.\\w", probe->source) && allows(probe, "90"))
    return g_strdup("sm_90");
  for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
    if (allows(probe, targets[i]))
      return g_strconcat("sm_", targets[i], NULL);
  return g_strdup("sm_80");
}

char *build_spec_control_source(const Probe *probe, const Variant *variant) {
  if (probe->language == LANGUAGE_PTX) {
    // With the probe's own header, an assembler too old for that PTX fails the control too.
    g_autofree char *version = source_ptx_setting(probe, ".version");
    g_autofree char *target = source_ptx_setting(probe, ".target");
    return g_strdup_printf(".version %s\n.target %s\n.address_size 64\n"
                           ".visible .entry probe(.param .u64 out, .param .u64 in) { ret; }\n",
                           version ? version : "", target ? target : "");
  }
  if (!probe->kind->linked || !probe_runs(probe, variant))
    return g_strdup(asset_text("daemon/build/data/control-kernel.cu"));
  return g_strdup(asset_text(probe_needs_gpu(probe, variant)
                                 ? "daemon/build/data/control-program.cu"
                                 : "daemon/build/data/control-host.cu"));
}

// The flags as typed. A control leaves out further sources, which are the probe's own code.
static void add_flags(GPtrArray *argv, const BuildSpec *spec, gboolean control) {
  const GPtrArray *flags = spec->variant->flags;
  for (guint i = 0; i < flags->len; i++) {
    const char *flag = flags->pdata[i], *next = i + 1 < flags->len ? flags->pdata[i + 1] : "";
    if (text_matches("^(-arch|--gpu-architecture)$", flag) && !strcmp(next, "native"))
      i++;
    else if (!text_matches("^(-arch|--gpu-architecture)=native$", flag) &&
             !(control && flags_is_input(flags, i)))
      list_add(argv, flag);
  }
}

static void add_dirs(GPtrArray *argv, const char *option, const GPtrArray *dirs) {
  FOR_EACH (char, dir, dirs)
    list_addf(argv, "%s%s", option, dir);
}

GPtrArray *build_spec_additions(const BuildSpec *spec) {
  GPtrArray *all = g_ptr_array_new();
  g_ptr_array_extend(all, (GPtrArray *)spec->others, NULL, NULL);
  if (spec->supplied)
    g_ptr_array_extend(all, (GPtrArray *)spec->supplied, NULL, NULL);
  return all;
}

// Flags that were copied from a build often name the system's toolkit.
static gboolean names_a_toolkit(const BuildSpec *spec) {
  g_autoptr(GPtrArray) dirs = flags_values(spec->variant->flags, FLAGS_DIRECTORY);
  FOR_EACH (char, dir, dirs) {
    g_autofree char *mark = *dir == '/' ? files_first(dir, "cuda_runtime.h libcudart.so") : NULL;
    if (mark && !text_matches("^/usr(/local)?/(include|lib)", dir))
      return TRUE;
  }
  return FALSE;
}

// These go before the probe's flags, so that no directory of its own hides a version under test.
static void add_versions(GPtrArray *argv, const BuildSpec *spec, gboolean links) {
  g_autoptr(GPtrArray) installs = build_spec_additions(spec);
  if (names_a_toolkit(spec))
    g_ptr_array_add(installs, (gpointer)spec->toolkit);
  FOR_EACH (Install, install, installs) {
    add_dirs(argv, "-I", install->includes);
    if (links)
      add_dirs(argv, "-L", install->libraries);
    if (links && install->library) // one library may need another
      add_dirs(argv, "-Xlinker=-rpath-link=", install->libraries);
  }
}

static void add_own_flags(GPtrArray *argv, const BuildSpec *spec, gboolean control,
                          const char *header_dir) {
  const Probe *probe = spec->probe;
  add_versions(argv, spec,
               build_spec_uses_nvcc(probe) && probe->kind->linked &&
                   probe_runs(probe, spec->variant));
  add_flags(argv, spec, control);
  if (header_dir)
    list_addf(argv, "-I%s", header_dir);
}

static gboolean counts_resources(const Probe *probe) {
  return probe->slowdown.percent > 0 || probe->limits[LIMIT_REGISTERS] >= 0 ||
         probe->limits[LIMIT_SPILLS] >= 0;
}

// "90" for sm_90, or "90a" where the code needs it. The code decides, not a failed compile, so that
// every version gets the same target. Without the suffix, guarded code would be left out unseen.
static char *arch_number(const BuildSpec *spec) {
  const char *number = spec->arch + strlen("sm_");
  const gboolean suffix = spec->probe->arch_specific && text_matches("^(90|1\\d\\d)$", number);
  return g_strconcat(number, suffix ? "a" : "", NULL);
}

static void nvrtc_command(GPtrArray *argv, const BuildSpec *spec, const char *source,
                          gboolean control, const char *header_dir) {
  list_add(argv, child_worker());
  list_add(argv, "nvrtc");
  list_add(argv, spec->toolkit->compiler);
  list_add(argv, source);
  list_add(argv, OUTPUT);
  g_autofree char *number = build_spec_fixes_arch(spec->variant) ? NULL : arch_number(spec);
  if (number)
    list_addf(argv, "-arch=%s_%s", spec->probe->compiler == COMPILER_JIT ? "compute" : "sm",
              number);
  if (!flags_have(spec->variant->flags, FLAGS_STANDARD))
    list_add(argv, "-std=c++17"); // the default was older before 12.0
  if (version_compare_bound(spec->toolkit->version, "12.9") >= 0)
    list_add(argv, "--no-cache"); // its own cache would start the driver, and replay results
  if (counts_resources(spec->probe))
    list_add(argv, "--ptxas-options=-v");
  add_own_flags(argv, spec, control, header_dir);
  add_dirs(argv, "-I", spec->toolkit->includes);
}

gboolean build_spec_calls_driver(const Probe *probe) {
  return text_matches("\\bcu(Init|Ctx|Device|Get|Mem|Module|Stream|TensorMap)\\w*\\s*\\(",
                      probe->source);
}

// So that a repro which calls the driver works unedited.
static gboolean links_driver(const BuildSpec *spec) {
  if (!spec->toolkit->libraries->len || !build_spec_calls_driver(spec->probe))
    return FALSE;
  g_autofree char *stub = files_first(spec->toolkit->libraries->pdata[0], "stubs/libcuda.so");
  return stub != NULL;
}

static void add_nvcc_phase(GPtrArray *argv, const BuildSpec *spec) {
  const Probe *probe = spec->probe;
  if (flags_stop_early(spec->variant->flags))
    return;
  if (!probe_runs(probe, spec->variant)) {
    list_add(argv, "-c");
  } else if (!probe->kind->linked) {
    list_add(argv, probe->compiler == COMPILER_JIT ? "-ptx" : "-cubin");
  } else {

    add_dirs(argv, "-L", spec->toolkit->libraries); // a wheel's nvcc looks in a lib64 it lacks
    if (links_driver(spec))
      list_add(argv, "-lcuda");
  }
}

// nvcc goes by a file's extension, which it knows in lower case only. -x applies to every source.
static void add_language(GPtrArray *argv, const BuildSpec *spec, const char *source) {
  const char *host_language = spec->probe->host_language;
  if (g_str_has_suffix(source, ".cu") || flags_have(spec->variant->flags, "-x --x"))
    return;
  if (!host_language)
    list_add(argv, "-x=cu");
  else if (!text_matches("\\.(c|cc|cpp|cxx)$", source))
    list_addf(argv, "-x=%s", host_language);
}

// Machine code only: with PTX beside it, the driver's compiler could stand in for the toolkit's.
static void add_nvcc_target(GPtrArray *argv, const BuildSpec *spec) {
  g_autofree char *number = arch_number(spec);
  if (flags_have(spec->variant->flags, FLAGS_LTO)) // nvcc refuses these beside -gencode
    list_addf(argv, "-arch=sm_%s", number);
  else
    list_addf(argv, "-gencode=arch=compute_%s,code=%s_%s", number,
              spec->probe->compiler == COMPILER_JIT ? "compute" : "sm", number);
}

static void nvcc_command(GPtrArray *argv, const BuildSpec *spec, const char *source,
                         gboolean control, const char *header_dir) {
  const GPtrArray *flags = spec->variant->flags;
  list_add(argv, spec->toolkit->compiler);
  if (!flags_have(flags, FLAGS_HOST_COMPILER))
    list_addf(argv, "-ccbin=%s", spec->host->path);
  if (!build_spec_fixes_arch(spec->variant))
    add_nvcc_target(argv, spec);
  if (counts_resources(spec->probe))
    list_add(argv, "-Xptxas=-v");
  if (flags_have(flags, "-keep --keep -save-temps --save-temps"))
    list_add(argv, "--keep-dir=" BUILD_WORK); // or versions would overwrite each other's files
  add_language(argv, spec, source);
  list_add(argv, source);
  add_own_flags(argv, spec, control, header_dir);
  add_nvcc_phase(argv, spec);
  list_add(argv, "-o");
  list_add(argv, OUTPUT);
}

static void ptxas_command(GPtrArray *argv, const BuildSpec *spec, const char *source) {
  list_add(argv, spec->toolkit->ptxas);
  if (!build_spec_fixes_arch(spec->variant))
    list_addf(argv, "-arch=%s", spec->arch);
  if (counts_resources(spec->probe))
    list_add(argv, "-v");
  add_flags(argv, spec, FALSE);
  list_add(argv, source);
  list_add(argv, "-o");
  list_add(argv, OUTPUT);
}

Command *build_spec_command(const BuildSpec *spec, gboolean control, const char *header_dir) {
  const Probe *probe = spec->probe;
  const gboolean ptx = probe->language == LANGUAGE_PTX;
  Command *command = g_new0(Command, 1);
  command->argv = list_new();
  // CUDA is compiled where it lies, beside its headers. ptxas chokes on a byte-order mark.
  if (control || ptx) {
    command->staged_name = g_strconcat(control ? "control" : "probe", ptx ? ".ptx" : ".cu", NULL);
    command->staged_text =
        control ? build_spec_control_source(probe, spec->variant) : g_strdup(probe->source);
  }
  g_autofree char *source = command->staged_name
                                ? g_strconcat(BUILD_WORK "/", command->staged_name, NULL)
                                : g_strconcat(*probe->file == '-' ? "./" : "", probe->file, NULL);
  if (control || !probe->uses_header)
    header_dir = NULL;
  if (ptx)
    ptxas_command(command->argv, spec, source);
  else if (build_spec_uses_nvrtc(probe))
    nvrtc_command(command->argv, spec, source, control, header_dir);
  else
    nvcc_command(command->argv, spec, source, control, header_dir);
  return command;
}

void command_set_ptx_version(Command *command, const char *version) {
  g_autofree char *replacement = g_strconcat("\\g<1>", version, NULL);
  text_edit(&command->staged_text, "^(\\h*\\.version\\s+)[\\d.]+", replacement);
}

void command_free(Command *command) {
  if (!command)
    return;
  g_ptr_array_unref(command->argv);
  FREE_ALL(command->staged_name, command->staged_text, command);
}
