#include "execute/queue.h"

#include "base/child.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

static void leave_terminal(G_GNUC_UNUSED gpointer unused) { setsid(); }

// Not a supervised child: it has to get to its end while we are being stopped. Slurm keeps a job's
// environment and hands it to the node, so only what the worker and Slurm need is there.
static char *ask(GPtrArray *argv, GError **error) {
  g_autoptr(GPtrArray) env = list_new();
  child_pass_env(
      env, "HOME PATH LD_LIBRARY_PATH SLURM_CONF SLURM_CONF_SERVER SBATCH_ACCOUNT SBATCH_QOS");
  g_ptr_array_add(argv, NULL);
  g_ptr_array_add(env, NULL);
  g_autofree char *out = NULL;
  g_autofree char *err = NULL;
  int status = 0;
  if (!g_spawn_sync(NULL, (char **)argv->pdata, (char **)env->pdata, G_SPAWN_SEARCH_PATH,
                    leave_terminal, NULL, &out, &err, &status, NULL)) {
    error_set(error, "executor = slurm needs %s on the PATH", (char *)argv->pdata[0]);
    return NULL;
  }
  g_autofree char *said = text_printable(g_strstrip(err));
  return !status || error_set(error, "%s", *said ? said : "Slurm gave no answer")
             ? g_utf8_make_valid(out, -1)
             : NULL;
}

// The default partition's name ends in a star.
static gboolean has_gpus(const Site *site) {
  g_autoptr(GPtrArray) argv = list_split("sinfo|--noheader|--all|--format=%P %G", "|");
  g_autofree char *listing = ask(argv, NULL);
  g_autoptr(GPtrArray) names = text_capture_all("^(\\S+) (?:.*,)?gpu\\b", listing ? listing : "");
  g_autofree char *starred = g_strconcat(site->partition, "*", NULL);
  FOR_EACH (char, name, names)
    if (*site->partition ? !strcmp(name, site->partition) || !strcmp(name, starred)
                         : g_str_has_suffix(name, "*"))
      return TRUE;
  return FALSE;
}

// Of an option that is given twice, the last counts.
static GPtrArray *sbatch_for(const Site *site) {
  GPtrArray *argv = list_split("sbatch", "");
  const char *typed = config_get(site->home->config, NULL, "slurm-options");
  g_auto(GStrv) options = NULL;
  if (typed)
    g_shell_parse_argv(typed, NULL, &options, NULL); // the configuration has been checked
  for (char **option = options; option && *option; option++)
    list_add(argv, *option);
  if (!text_matches("(^|\\s)(--gres|--gpus|-G)", typed ? typed : "") && has_gpus(site))
    list_add(argv, "--gres=gpu:1");
  if (*site->partition)
    list_addf(argv, "--partition=%s", site->partition);
  if (*site->constraint)
    list_addf(argv, "--constraint=%s", site->constraint);
  return argv;
}

static gboolean submit(const Site *site, GPtrArray *argv, GError **error) {
  g_autofree char *said = ask(argv, error);
  if (!said)
    g_prefix_error(error, "cannot submit to %s: ", site->name);
  return said != NULL;
}

gboolean queue_submit(const Site *site, const char *name, const char *script, guint tasks,
                      const GPtrArray *shunned, GError **error) {
  g_autoptr(GPtrArray) argv = sbatch_for(site);
  g_autofree char *dir = g_path_get_dirname(script);
  g_autofree char *nodes = list_join(shunned, ",");
  const char *typed = config_get(site->home->config, NULL, "slurm-options");
  g_autofree char *own =
      text_capture("(?:^|\\s)(?:--exclude[= ]|-x ?)['\"]?([^\\s'\"]+)", typed ? typed : "", 1);
  if (*nodes)
    list_addf(argv, "--exclude=%s%s%s", nodes, own ? "," : "", own ? own : "");
  list_addf(argv, "--job-name=%s", name);
  list_addf(argv, "--array=0-%u", tasks - 1);
  list_addf(argv, "--chdir=%s", dir);
  list_add(argv, "--output=%a.log");
  list_add(argv, "--no-requeue"); // we submit again, and sooner
  list_add(argv, script);
  return submit(site, argv, error);
}

gboolean queue_check(const Site *site, GError **error) {
  g_autoptr(GPtrArray) argv = sbatch_for(site);
  list_add(argv, "--test-only");
  list_add(argv, "--wrap=true");
  return submit(site, argv, error);
}

// A controller that does not answer has not lost the job. A task on a dead node is COMPLETING for
// as long as the node is away.
gboolean queue_has(const char *name, char **waiting) {
  g_autoptr(GPtrArray) argv = list_split("squeue|--noheader|--all|--format=%T %r", "|");
  list_addf(argv, "--name=%s", name);
  g_autoptr(GError) error = NULL;
  g_autofree char *listing = ask(argv, &error);
  if (!listing) {
    *waiting = g_strdup(error ? error->message : NULL);
    return TRUE;
  }
  *waiting =
      text_matches("^RUNNING", listing) ? NULL : text_capture("^PENDING (?!None)(.+)", listing, 1);
  return text_matches("^(?!COMPLETING)\\w", listing);
}

void queue_cancel(const char *name) {
  g_autoptr(GPtrArray) argv = list_split("scancel", "");
  list_addf(argv, "--name=%s", name);
  g_free(ask(argv, NULL));
}
