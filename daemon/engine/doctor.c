#include "engine/doctor.h"

#include "base/assets.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "build/compile.h"
#include "catalog/catalog.h"
#include "catalog/releases.h"
#include "catalog/source_client.h"
#include "db/db.h"
#include "engine/drivers.h"
#include "engine/task.h"
#include "execute/slurm_cli.h"
#include "probe/corpus.h"
#include "probe/load.h"

static void diagnosis_free(Diagnosis *diagnosis) { FREE_ALL(diagnosis->text, diagnosis); }

G_GNUC_PRINTF(4, 5)
static void note(GPtrArray *report, Health health, const char *topic, const char *format, ...) {
  g_ptr_array_add(report, STRUCT_NEW(Diagnosis, health, topic, FORMATTED(format)));
}

static gboolean check_home(GPtrArray *report, const Home *home) {
  g_autoptr(GError) error = NULL;
  const gboolean writable = home_prepare(home, &error);
  g_autoptr(Db) db = writable ? db_open(home->database, DB_READ, &error) : NULL;
  if (db && db_verify(db, &error))
    note(report, HEALTH_OK, "home", "%s", home->data);
  else
    note(report, HEALTH_PROBLEM, "home", "%s", error->message);
  return writable;
}

static void check_gpu(GPtrArray *report) {
  g_autoptr(Machine) machine = executor_look();
  g_autofree char *all = list_join(machine->models, ", ");
  if (machine->models->len > 1)
    note(report, HEALTH_OK, "GPUs", "%u are visible: %s", machine->models->len, all);
  if (machine->state == GPU_READY)
    note(report, HEALTH_OK, "GPU", "%s (sm_%d), driver %s", machine->gpu, machine->sm,
         machine->driver_build);
  else if (machine->state == GPU_ABSENT)
    note(report, HEALTH_NOTE, "GPU",
         "%s. Probes that need one will wait; `cubisect sweep --pack` "
         "carries them to another machine",
         machine->problem);
  else
    note(report, HEALTH_PROBLEM, "GPU",
         "%s. See what nvidia-smi says; after a driver upgrade, reboot", machine->problem);
}

static void check_pools(GPtrArray *report, const Home *home) {
  g_autoptr(GPtrArray) pools = gpu_pool_list(home, FALSE);
  FOR_EACH (GpuPool, pool, pools) {
    g_autoptr(GError) error = NULL;
    if (!pool->home)
      check_gpu(report);
    else if (slurm_cli_check(pool, &error))
      note(report, HEALTH_OK, "Slurm", "%s takes our jobs", pool->name);
    else
      note(report, HEALTH_PROBLEM, "Slurm", "%s", error->message);
  }
}

static void check_compat_drivers(GPtrArray *report, const GPtrArray *compats) {
  if (!compats->len)
    return;
  const GpuPool here = {0};
  g_autoptr(Drivers) drivers = drivers_new(&here, g_get_tmp_dir());
  const gboolean no_gpu = executor_machine(drivers_system(drivers))->state == GPU_ABSENT;
  FOR_EACH (Install, compat, compats) {
    g_autoptr(Trial) refusal = no_gpu ? NULL : drivers_refusal(drivers, compat);
    if (refusal)
      note(report, refusal->outcome == OUTCOME_SKIP ? HEALTH_NOTE : HEALTH_PROBLEM, AXIS_DRIVER,
           "%s", refusal->reason);
    else
      note(report, no_gpu ? HEALTH_NOTE : HEALTH_OK, AXIS_DRIVER, "%s in %s%s", compat->version,
           compat->prefix, no_gpu ? ", with no GPU to try it on" : "");
  }
}

static void check_sources(GPtrArray *report) {
  g_autoptr(GPtrArray) conda = conda_manager.find_command();
  g_autoptr(GPtrArray) pip = pip_manager.find_command();
  if (conda)
    note(report, HEALTH_OK, "fetching", "from conda%s", pip ? " and pip" : "");
  else
    note(report, HEALTH_NOTE, "fetching", "%s; install micromamba to fetch nvcc from 12.0",
         pip ? "from pip only, which has no nvcc before 13.0" : "no client was found");
}

static void compile_control(gpointer item, gpointer builder) {
  Task *task = item;
  g_autoptr(Compiled) compiled = compile(builder, &task->spec, TRUE, REUSE_ANY, TRUE);
  task->shown = g_steal_pointer(&compiled->trial);
}

// Builds a trivial source with each toolkit, as a probe's control would.
static void check_compiles(GPtrArray *report, Catalog *catalog, const char *list,
                           const HostCompiler *host) {
  const Home *home = catalog_home(catalog);
  const char *source = asset_text(host ? "daemon/build/data/control-program.cu"
                                       : "daemon/build/data/control-kernel.cu");
  g_autoptr(GError) error = NULL;
  g_autoptr(Scratch) scratch = scratch_new(home->temp, &error);
  g_autofree char *path = scratch ? g_build_filename(scratch->path, "doctor.cu", NULL) : NULL;
  g_autoptr(Probe) probe = path && files_write(path, source, strlen(source), FILES_PLAIN, &error)
                               ? probe_load(path, NULL, &error)
                               : NULL;
  g_autoptr(Builder) builder = probe ? builder_new(home, home->cache, scratch->path, &error) : NULL;
  if (!builder) {
    note(report, HEALTH_PROBLEM, list, "%s", error->message);
    return;
  }
  g_autoptr(Machine) machine = machine_without_gpu(GPU_ABSENT, "");
  const TaskContext context = {catalog, machine, "sm_80", FALSE};
  const Variant *variant = probe->variants->pdata[0];
  g_autoptr(Toolchain) toolchain = toolchain_new();
  task_complete_toolchain(&context, probe, variant, toolchain, NULL);
  g_autoptr(GPtrArray) tasks = LIST_OF(task_free);
  FOR_EACH (Install, toolkit, catalog_installed(catalog, list)) {
    toolchain_set(toolchain, AXIS_TOOLKIT, toolkit);
    if (!host || host_compiler_fits(host, toolkit->newest_gcc))
      g_ptr_array_add(tasks, task_new(probe, variant, toolchain, NULL, NULL, &context, NULL));
  }
  parallel_each(tasks, parallel_cores(), compile_control, builder);
  FOR_EACH (Task, task, tasks)
    if (task->shown && task->shown->outcome != OUTCOME_PASS)
      note(report, HEALTH_PROBLEM, list,
           "%s cannot build a trivial source, so its cells are skipped: %s",
           task->spec.toolkit->version, task->shown->reason);
}

static const HostCompiler *check_host(GPtrArray *report, Catalog *catalog,
                                      const GPtrArray *toolkits) {
  g_autoptr(GError) error = NULL;
  const HostCompiler *host = catalog_host_compiler(catalog, NULL, &error);
  if (!host) {
    note(report, HEALTH_PROBLEM, "host compiler", "%s", error->message);
    return NULL;
  }
  note(report, HEALTH_OK, "host compiler", "%s (%s)", host->name, host->path);
  FOR_EACH (Install, toolkit, toolkits)
    if (!host_compiler_fits(host, toolkit->newest_gcc))
      note(report, HEALTH_NOTE, "host compiler",
           "too new for nvcc %s, whose cells are skipped; install g++-%d", toolkit->version,
           toolkit->newest_gcc);
  return host;
}

static void check_toolkits(GPtrArray *report, Catalog *catalog, const char *list) {
  const GPtrArray *toolkits = catalog_installed(catalog, list);
  g_autoptr(GPtrArray) versions = install_versions(toolkits);
  g_autofree char *names = list_join(versions, " ");
  if (toolkits->len > 1)
    note(report, HEALTH_OK, list, "%s", names);
  else
    note(report, HEALTH_NOTE, list,
         "%s%s; comparing needs two. Try `cubisect fetch %s 12.4..13.0 --from conda`",
         toolkits->len ? "only " : "none", names, list);
  FOR_EACH (Install, toolkit, toolkits)
    if (!toolkit->includes->len)
      note(report, HEALTH_NOTE, list,
           "%s has no headers, so probes that include any are skipped; "
           "`cubisect fetch %s %s` brings them",
           toolkit->version, list, toolkit->version);
  const gboolean nvcc = !strcmp(list, LIST_NVCC);
  const HostCompiler *host = nvcc && toolkits->len ? check_host(report, catalog, toolkits) : NULL;
  if (toolkits->len && (host || !nvcc))
    check_compiles(report, catalog, list, host);
}

static void check_probes(GPtrArray *report, const char *dir) {
  g_autoptr(Corpus) corpus = corpus_load(dir, NULL, NULL, NULL);
  if (corpus->probes->len)
    note(report, HEALTH_OK, "probes", "%u in %s", corpus->probes->len, dir);
  else
    note(report, HEALTH_NOTE, "probes", "none in %s; add --probes DIR, or run `cubisect new NAME`",
         dir);
  FOR_EACH (char, problem, corpus->problems)
    note(report, HEALTH_PROBLEM, "probes", "%s", problem);
  g_autoptr(GPtrArray) left_out = corpus_left_out(dir);
  FOR_EACH (char, message, left_out)
    note(report, HEALTH_NOTE, "probes", "%s", message);
}

GPtrArray *doctor_examine(const Home *home, const char *probes_dir) {
  GPtrArray *report = LIST_OF(diagnosis_free);
  const gboolean writable = check_home(report, home);
  check_pools(report, home);
  check_sources(report);
  if (writable) {
    g_autoptr(Catalog) catalog = catalog_new(home);
    check_toolkits(report, catalog, LIST_NVRTC);
    check_toolkits(report, catalog, LIST_NVCC);
    check_compat_drivers(report, catalog_installed(catalog, AXIS_DRIVER));
    g_autoptr(GPtrArray) lists = catalog_lists(home);
    FOR_EACH (char, list, lists)
      if (catalog_is_named(home, list) && catalog_installed(catalog, list)->len)
        note(report, HEALTH_OK, "axis", "%s has %u versions", list,
             catalog_installed(catalog, list)->len);
    FOR_EACH (char, problem, catalog_problems(catalog))
      note(report, HEALTH_PROBLEM, "versions", "%s", problem);
  }
  check_probes(report, probes_dir);
  return report;
}
