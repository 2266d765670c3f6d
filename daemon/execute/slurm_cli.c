#include "execute/slurm_cli.h"

#include "base/child.h"

#include <unistd.h>

static void leave_terminal(G_GNUC_UNUSED gpointer unused) { setsid(); }

// Not a supervised child: it has to get to its end while we are being stopped. Slurm keeps a job's
// environment and hands it to the node, so only what the worker and Slurm need is there.
static char *run_command(GPtrArray *argv, GError **error) {
  g_autoptr(GPtrArray) env = list_new();
  child_pass_env(
      env, "HOME PATH LD_LIBRARY_PATH SLURM_CONF SLURM_CONF_SERVER SLURM_CLUSTERS SBATCH_ACCOUNT "
           "SBATCH_QOS " CHILD_MPS_VARIABLES);
  g_ptr_array_add(argv, NULL);
  g_ptr_array_add(env, NULL);
  g_autofree char *out = NULL;
  g_autofree char *err = NULL;
  int status = 0;
  if (!g_spawn_sync(NULL, (char **)argv->pdata, (char **)env->pdata, G_SPAWN_SEARCH_PATH,
                    leave_terminal, NULL, &out, &err, &status, NULL))
    return error_null(error, "executor = slurm needs %s on the PATH", (char *)argv->pdata[0]);
  g_autofree char *said = text_printable(g_strstrip(err));
  return !status || error_set(error, "%s", *said ? said : "Slurm gave no answer")
             ? g_utf8_make_valid(out, -1)
             : NULL;
}

static GPtrArray *user_options(const Home *home) {
  GPtrArray *options = list_new();
  const char *typed = config_get(home->config, NULL, "slurm-options");
  g_auto(GStrv) words = NULL;
  if (typed)
    g_shell_parse_argv(typed, NULL, &words, NULL); // the configuration has been checked
  for (char **word = words; word && *word; word++)
    list_add(options, *word);
  return options;
}

// The value that `slurm-options` last gives to the option with one of the space-separated `names`,
// or NULL. The caller frees it.
static char *user_option(const Home *home, const char *names) {
  g_autoptr(GPtrArray) options = user_options(home);
  g_autoptr(GPtrArray) spellings = list_split(names, " ");
  const char *value = NULL;
  for (guint i = 0; i < options->len; i++) {
    FOR_EACH (char, name, spellings) {
      if (!g_str_has_prefix(options->pdata[i], name))
        continue;
      const char *rest = (char *)options->pdata[i] + strlen(name);
      if (!*rest && i + 1 < options->len)
        value = options->pdata[i + 1];
      else if (!g_str_has_prefix(name, "--"))
        value = rest;
      else if (*rest == '=')
        value = rest + 1;
    }
  }
  return g_strdup(value);
}

static char *user_clusters(const Home *home) {
  return user_option(home, "--clusters --cluster -M");
}

// What `command`, whose words are separated by '|', lists on the clusters that jobs are sent to.
static char *list_on_clusters(const Home *home, const char *command, GError **error) {
  g_autoptr(GPtrArray) argv = list_split(command, "|");
  g_autofree char *clusters = user_clusters(home);
  if (clusters)
    list_addf(argv, "--clusters=%s", clusters);
  char *listing = run_command(argv, error);
  if (listing)
    text_edit(&listing, "^CLUSTER: .*\\n?", ""); // printed in spite of --noheader
  return listing;
}

// The default partition's name ends in a star.
static gboolean has_gpus(const GpuPool *pool) {
  g_autofree char *listing =
      list_on_clusters(pool->home, "sinfo|--noheader|--all|--format=%P %G", NULL);
  g_autoptr(GPtrArray) names = text_capture_all("^(\\S+) (?:.*,)?gpu\\b", listing ? listing : "");
  g_autofree char *typed = user_option(pool->home, "--partition -p");
  g_autoptr(GPtrArray) wanted = list_split(*pool->partition ? pool->partition : typed, ",");
  FOR_EACH (char, name, names) {
    g_autofree char *bare = g_strndup(name, strcspn(name, "*"));
    if (wanted->len ? list_has(wanted, bare) : g_str_has_suffix(name, "*"))
      return TRUE;
  }
  return FALSE;
}

// A share of a GPU counts, and so does "none", by which the user declines one.
static gboolean user_chose_gpus(const Home *home) {
  g_autofree char *count =
      user_option(home, "--gpus -G --gpus-per-node --gpus-per-task --gpus-per-socket");
  g_autofree char *gres = user_option(home, "--gres");
  g_autofree char *tres = user_option(home, "--tres-per-task");
  g_autofree char *resources = g_strjoin(",", gres ? gres : "", tres ? tres : "", NULL);
  return count || text_matches("(?i)(\\A|,)(gres[/:])?(gpu|mps|shard|none)([:=,]|\\z)", resources);
}

// Of an option that is given twice, the last counts.
static GPtrArray *sbatch_for(const GpuPool *pool) {
  GPtrArray *argv = user_options(pool->home);
  g_ptr_array_insert(argv, 0, g_strdup("sbatch"));
  g_autofree char *gres = user_option(pool->home, "--gres");
  if (!user_chose_gpus(pool->home) && has_gpus(pool))
    list_addf(argv, "--gres=%s%sgpu:1", gres ? gres : "", gres ? "," : "");
  if (*pool->partition)
    list_addf(argv, "--partition=%s", pool->partition);
  if (*pool->constraint)
    list_addf(argv, "--constraint=%s", pool->constraint);
  return argv;
}

static gboolean submit(const GpuPool *pool, GPtrArray *argv, GError **error) {
  g_autofree char *said = run_command(argv, error);
  if (!said)
    g_prefix_error(error, "cannot submit to %s: ", pool->name);
  return said != NULL;
}

gboolean slurm_cli_submit(const GpuPool *pool, const char *name, const char *script, guint tasks,
                          const GPtrArray *excluded_nodes, GError **error) {
  g_autoptr(GPtrArray) argv = sbatch_for(pool);
  g_autofree char *dir = g_path_get_dirname(script);
  g_autofree char *nodes = list_join(excluded_nodes, ",");
  g_autofree char *own = user_option(pool->home, "--exclude -x");
  if (*nodes)
    list_addf(argv, "--exclude=%s%s%s", nodes, own ? "," : "", own ? own : "");
  list_addf(argv, "--job-name=%s", name);
  list_addf(argv, "--array=0-%u", tasks - 1);
  list_addf(argv, "--chdir=%s", dir);
  list_add(argv, "--output=%a.log");
  list_add(argv, "--no-requeue"); // we submit again, and sooner
  list_add(argv, script);
  return submit(pool, argv, error);
}

gboolean slurm_cli_check(const GpuPool *pool, GError **error) {
  g_autoptr(GPtrArray) argv = sbatch_for(pool);
  list_add(argv, "--test-only");
  list_add(argv, "--wrap=true");
  return submit(pool, argv, error);
}

// A controller that does not answer has not lost the job. A task on a dead node is COMPLETING for
// as long as the node is away.
gboolean slurm_cli_has(const Home *home, const char *name, char **waiting) {
  g_autofree char *command =
      g_strconcat("squeue|--noheader|--all|--format=%T %r|--name=", name, NULL);
  g_autoptr(GError) error = NULL;
  g_autofree char *listing = list_on_clusters(home, command, &error);
  if (!listing) {
    *waiting = g_strdup(error ? error->message : NULL);
    return TRUE;
  }
  *waiting =
      text_matches("^RUNNING", listing) ? NULL : text_capture("^PENDING (?!None)(.+)", listing, 1);
  return text_matches("^(?!COMPLETING)\\w", listing);
}

gboolean slurm_cli_refused_size(const GError *error) {
  return text_matches("(?i)MaxSubmit|GrpSubmit|job submit limit|Invalid job array specification",
                      error->message);
}

gboolean slurm_cli_has_own_jobs(const Home *home) {
  g_autofree char *command =
      g_strdup_printf("squeue|--noheader|--all|--format=%%T|--user=%u", getuid());
  g_autofree char *listing = list_on_clusters(home, command, NULL);
  return listing && text_matches("^\\w", listing);
}

static void cancel_on(const char *cluster, const char *name) {
  g_autoptr(GPtrArray) argv = list_split("scancel", "");
  if (cluster)
    list_addf(argv, "--clusters=%s", cluster);
  list_addf(argv, "--name=%s", name);
  g_free(run_command(argv, NULL));
}

// scancel acts on one cluster at a time.
void slurm_cli_cancel(const Home *home, const char *name) {
  g_autofree char *typed = user_clusters(home);
  g_autoptr(GPtrArray) clusters = list_split(typed, ",");
  FOR_EACH (char, cluster, clusters)
    cancel_on(cluster, name);
  if (!clusters->len)
    cancel_on(NULL, name);
}
