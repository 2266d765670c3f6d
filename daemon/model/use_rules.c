// Another toolkit's file sets aside a pass and a failure alike. Using nothing of a version sets
// aside only a pass: a failure that never reaches the version is the same on all of them, and the
// verdict then shows its error.
#include "model/use_rules.h"

#include "model/missing_file.h"
#include "model/trace_file.h"

#include <sys/stat.h>

#define OTHER_AXES_ADVICE "--axis ptxas, or a library's axis, replaces only that part"

static gboolean has_fact(const Uses *uses, const TreeNotes *notes, const char *fact) {
  return list_has(uses->facts, fact) || (notes && list_has(notes->facts, fact));
}

static gboolean view_has_library(const char *view, const Component *component) {
  g_autofree char *mark = g_build_filename(view, "include", component->mark, NULL);
  g_autofree char *real = files_resolve(mark);
  return real && !strstr(real, "/" PLACEHOLDERS "/");
}

// An install of NVRTC has no runtime library to give.
static gboolean is_replaceable_runtime(const Job *job, const char *path) {
  g_autofree char *nvcc = job->view ? files_first(job->view, "bin/nvcc") : NULL;
  return strstr(path, "/libcudart") && (nvcc || !job->view || !files_is_dir(job->view));
}

// Says whether the file sets the trial aside. Some of a toolkit's components, such as CUPTI, are
// never fetched, and any copy of those will do.
static gboolean check_foreign_file(Trial *trial, const Job *job, const char *path) {
  const Component *header = uses_toolkit_header(path);
  const Component *component = header ? header : component_of_file(path);
  g_autoptr(GPtrArray) includes = list_new();
  if (job->view)
    files_glob(includes, job->view, "include/{.,cccl}");
  const gboolean is_installed = component && component_is_installed(component, includes);
  const gboolean is_fetched = component && component->links;
  if (component && !is_fetched && !(header ? is_installed : is_replaceable_runtime(job, path)))
    return FALSE;
  if (is_fetched && (!job->view || (header && !view_has_library(job->view, component))))
    missing_file_blame_install(trial, strrchr(path, '/') + 1, component);
  else if (header)
    trial_skip_missing(trial, "this toolkit lacks a header, and %s is another toolkit's", path);
  else
    trial_set_aside(trial, OUTCOME_SKIP,
                    "it used %s, which is another toolkit's and could not be replaced", path);
  return TRUE;
}

// A program may ask for one major version after another, until it gets one.
static const char *unanswered_request(const Uses *uses) {
  FOR_EACH (char, name, uses->refused) {
    gboolean answered = FALSE;
    FOR_EACH (char, path, uses->executed)
      answered |= !strncmp(strrchr(path, '/') + 1, name, strcspn(name, ".") + 1);
    if (!answered)
      return name;
  }
  return NULL;
}

static gboolean check_other_toolkits(Trial *trial, const Job *job, const Uses *uses) {
  const char *request = unanswered_request(uses);
  if (uses->lacking) {
    missing_file_blame_install(trial, "a file that it needs", uses->lacking);
    return TRUE;
  }
  // A program has no view. It carries the libraries that it is known to need.
  FOR_EACH (char, path, uses->foreign)
    if ((job->strict || (job->type == JOB_PROGRAM && component_of_file(path))) &&
        check_foreign_file(trial, job, path))
      return TRUE;
  if (request)
    trial_set_aside(trial, OUTCOME_SKIP,
                    "it needs %s, and the version under test has another major version of that; %s",
                    request, job->strict ? OTHER_AXES_ADVICE : "choose versions with --at");
  return request != NULL;
}

static gboolean was_built_here_too(const TreeNotes *notes, const char *path) {
  FOR_EACH (char, binary, notes->binaries)
    if (g_str_has_suffix(binary, strrchr(path, '/')))
      return TRUE;
  return FALSE;
}

// Device code that was built before, by some other toolkit, must not stand in for this version's.
static gboolean check_stale_code(Trial *trial, const Job *job, const Uses *uses,
                                 const TreeNotes *notes) {
  const gboolean nothing_built =
      json_object_get(job->must_use, FACT_TOOLKIT) && !has_fact(uses, notes, FACT_OWN "nvcc");
  FOR_EACH (char, path, uses->executed) {
    const gboolean in_tree = files_is_under(path, job->tree);
    if (in_tree && !tree_notes_is_stale(path))
      continue;
    const gboolean is_projects =
        (in_tree || files_is_under(path, job->original)) && !strstr(path, "-packages/");
    if (((is_projects && nothing_built) || was_built_here_too(notes, path)) &&
        files_contains(path, ".nv_fatbin")) {
      trial_set_aside(trial, OUTCOME_SKIP,
                      "it ran %s, which was not built with this version; have --build make it "
                      "inside the project",
                      path);
      return TRUE;
    }
  }
  return FALSE;
}

// A build directory outside the project would be shared by all versions.
static gboolean check_outside_build(Trial *trial, const Job *job, const Uses *uses,
                                    const char *work) {
  const GPtrArray *lists[] = {uses->written, uses->read};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    FOR_EACH (char, path, lists[i]) {
      const gboolean is_output =
          g_str_has_suffix(path, "/CMakeCache.txt") ||
          (!i && (strstr(path, "/CMakeFiles/") || g_str_has_suffix(path, ".o")));
      if (is_output && !files_is_under(path, job->tree) && !files_is_under(path, work) &&
          files_is_file(path)) {
        trial_set_aside(
            trial, OUTCOME_SKIP,
            "it builds in %s, which all versions would share; name a directory inside the project",
            path);
        return TRUE;
      }
    }
  }
  return FALSE;
}

static void check_versions_used(Trial *trial, const Job *job, const Uses *uses,
                                const TreeNotes *notes) {
  FOR_MEMBER (fact, why, job->must_use)
    if (trial->outcome == OUTCOME_PASS && !job->has_test && !has_fact(uses, notes, fact))
      trial_set_aside(trial, OUTCOME_SKIP, "%s", json_string_value(why));
}

// The system's own libraries and headers are left out, or each of its updates would start afresh.
static gboolean is_input(const Job *job, const char *path, const char *work) {
  if (files_is_under(path, work) || (job->view && files_is_under(path, job->view)) ||
      strstr(path, "/__pycache__/"))
    return FALSE;
  if (!g_utf8_validate(path, -1, NULL) || g_str_has_suffix(path, TRACER) ||
      text_matches("^/(proc|sys|dev|run|etc|lib|lib64|var/(lib|cache|run))/|/(lib)?nvidia-[^/]*$",
                   path))
    return FALSE;
  return !g_str_has_prefix(path, "/usr/") || text_matches("^/usr/(local|bin)/|-packages/", path);
}

// A file that changed during the trial is one that trials write, such as a log or a cache.
static gboolean was_there_before(const char *path, const Trial *trial) {
  enum { CLOCK_TICK_US = 10000 };
  struct stat info;
  return stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
         FILES_TIME(info.st_ctim) < trial->at - CLOCK_TICK_US;
}

// A file of the project's copy goes by the name of its original.
static void list_inputs(Trial *trial, const Job *job, const Uses *uses, const char *work) {
  const GPtrArray *lists[] = {uses->executed, uses->read};
  g_autoptr(GPtrArray) read = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    FOR_EACH (char, path, lists[i]) {
      if (job->tree && files_is_under(path, job->copy))
        list_addf(read, "%s%s", job->original, path + strlen(job->copy));
      else if (is_input(job, path, work) && !(job->tree && files_is_under(path, job->tree)) &&
               was_there_before(path, trial))
        list_add(read, path);
    }
  }
  json_decref(trial->read);
  trial->read = json_list(read);
}

static void update_notes(TreeNotes *notes, const Trial *trial, const Uses *uses,
                         gboolean is_spoiled) {
  if (!list_has(uses->facts, FACT_COMPILED) && trial->stage != STAGE_COMPILE)
    return;
  FOR_EACH (char, fact, uses->facts)
    list_add_once(notes->facts, fact);
  FOR_EACH (char, path, uses->own)
    list_add_once(notes->loaded, path);
  if (is_spoiled && !notes->spoiled) {
    notes->spoiled = g_strdup(trial->reason);
    notes->lacks = g_strdup(trial->lacks);
  }
}

static void list_loaded(Trial *trial, const Uses *uses, const TreeNotes *notes) {
  g_autoptr(GPtrArray) loaded = notes ? list_copy(notes->loaded) : list_new();
  FOR_EACH (char, path, uses->own)
    list_add_once(loaded, path);
  FOR_EACH (char, path, uses->foreign)
    if (!uses_toolkit_header(path))
      list_add_once(loaded, path);
  json_decref(trial->loaded);
  trial->loaded = json_list(loaded);
}

void use_rules_apply(Trial *trial, const Job *job, const Uses *uses, TreeNotes *notes,
                     const char *work) {
  list_loaded(trial, uses, notes);
  if (job_is_command(job))
    list_inputs(trial, job, uses, work);
  if (trial->outcome == OUTCOME_ERROR && notes && !uses->lacking) {
    update_notes(notes, trial, uses, FALSE);
    return;
  }
  if (notes && notes->spoiled) {
    trial_set_aside(trial, OUTCOME_SKIP, "%s", notes->spoiled);
    trial->lacks = g_strdup(notes->lacks);
    return;
  }
  const gboolean is_spoiled = check_other_toolkits(trial, job, uses) ||
                              (notes && (check_outside_build(trial, job, uses, work) ||
                                         check_stale_code(trial, job, uses, notes)));
  if (notes)
    update_notes(notes, trial, uses, is_spoiled);
  check_versions_used(trial, job, uses, notes);
}
