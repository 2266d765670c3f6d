#include "service/service.h"

#include "base/progress.h"
#include "base/wait.h"
#include "service/alert_sender.h"
#include "service/inbox.h"
#include "service/probe_watch.h"
#include "service/run_scheduler.h"
#include "service/subcommand.h"
#include "web/server.h"

#include <signal.h>
#include <stdatomic.h>

enum { TICK_MS = 200 };
#define PULL_EVERY (5 * G_TIME_SPAN_MINUTE)

// Everything that is derived from the configuration, and is replaced when that is reloaded.
typedef struct {
  Home *home;
  Settings *settings;
  Website site;
  const char *address;
} Setup;

typedef struct {
  const ServiceOptions *options;
  Setup *setup;
  Server *server;
  Db *db;
  RunScheduler *scheduler;
  AlertSender sender;
  ProbeWatch watch;
  Subcommand pull;
  gint64 next_pull;
  char *arrivals; // what was last seen in the inbox
} Service;

static atomic_bool hung_up;

static void on_hangup(G_GNUC_UNUSED int number) { hung_up = TRUE; }

static void setup_free(Setup *setup) {
  if (!setup)
    return;
  settings_free(setup->settings);
  home_free(setup->home);
  g_free(setup);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_free)

// The home's own probes directory is made, so that there is a place to drop them.
static gboolean prepare(const Settings *settings, GError **error) {
  const Home *home = settings->home;
  return home_prepare(home, error) && files_make_dir(settings->inbox, error) &&
         (files_is_under(settings->probes, home->checkout) ||
          files_make_dir(settings->probes, error));
}

static Setup *setup_read(const ServiceOptions *options, GError **error) {
  g_autoptr(Setup) setup = g_new0(Setup, 1);
  setup->home = home_open(error);
  setup->settings = setup->home ? settings_read(setup->home, options->probes, error) : NULL;
  if (!setup->settings || (options->runs && !prepare(setup->settings, error)))
    return NULL;
  const char *address =
      options->listen ? options->listen : config_get(setup->home->config, NULL, "listen");
  setup->address = address ? address : "127.0.0.1:8350";
  setup->site = (Website){.home = setup->home, .probes_dir = setup->settings->probes};
  return g_steal_pointer(&setup);
}

// The port may have been chosen for us, and is then kept.
static gboolean move_server(Service *service, Setup *fresh, GError **error) {
  g_autofree char *bound = text_capture("//(.*)/", server_url(service->server), 1);
  const gboolean stays = !strcmp(fresh->address, service->setup->address);
  server_free(service->server);
  service->server = server_start(stays ? bound : fresh->address, &fresh->site, error);
  if (service->server)
    return TRUE;
  service->server = server_start(bound, &service->setup->site, NULL);
  return FALSE;
}

static void reload(Service *service) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Setup) fresh = setup_read(service->options, &error);
  if (!fresh || !move_server(service, fresh, &error)) {
    progress_say("cubisect: keeping the old configuration: %s", error->message);
    return;
  }
  alert_sender_finish(&service->sender);
  setup_free(service->setup);
  service->setup = g_steal_pointer(&fresh);
  service->next_pull = 0;
  run_scheduler_restart(service->scheduler);
  progress_say("reloaded the configuration; serving %s", server_url(service->server));
}

static void pull_probes(Service *service) {
  const Home *home = service->setup->home;
  subcommand_poll(&service->pull, NULL); // it has said what went wrong
  if (!config_get(home->config, NULL, "probes-repository") ||
      g_get_monotonic_time() < service->next_pull)
    return;
  subcommand_stop(&service->pull); // if the last one hangs
  g_autoptr(GPtrArray) words = list_split("fetch probes", " ");
  g_autoptr(GError) error = NULL;
  if (service->pull.pid)
    return;
  service->next_pull = g_get_monotonic_time() + PULL_EVERY;
  if (!subcommand_start(&service->pull, home, words, &error))
    progress_say("cubisect: %s", error->message);
}

// A file that cannot be taken out of the inbox must not start one run after another.
static void watch_inbox(Service *service) {
  g_autoptr(GPtrArray) paths = inbox_arrivals(service->setup->settings->inbox);
  g_autoptr(GPtrArray) stamps = list_new();
  FOR_EACH (char, path, paths)
    g_ptr_array_add(stamps, files_stamp(path));
  g_autofree char *now = list_join(stamps, " ");
  if (*now && g_strcmp0(now, service->arrivals) != 0)
    run_scheduler_request(service->scheduler);
  trial_set_text(&service->arrivals, now);
}

static void tick(Service *service) {
  const Settings *settings = service->setup->settings;
  if (!service->db || !db_check(service->db, NULL)) { // a full disk may have been cleared
    db_close(service->db);
    service->db = db_open(settings->home->database, DB_WRITE, NULL);
  }
  pull_probes(service);
  watch_inbox(service);
  if (probe_watch_poll(&service->watch, settings->probes))
    run_scheduler_restart(service->scheduler);
  if (service->watch.probes) // or the first run would give way at once
    run_scheduler_tick(service->scheduler, settings, service->db);
  alert_sender_tick(&service->sender, settings->home, service->db);
}

gboolean service_run(const ServiceOptions *options, GError **error) {
  sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hangup, .sa_flags = SA_RESTART}, NULL);
  Service service = {
      .options = options, .scheduler = run_scheduler_new(), .setup = setup_read(options, error)};
  if (service.setup) // to refuse a bad database now, not on each page
    service.db = db_open(service.setup->home->database, options->runs ? DB_WRITE : DB_READ, error);
  if (service.db)
    service.server = server_start(service.setup->address, &service.setup->site, error);
  if (service.server)
    options->announce(server_url(service.server));
  for (gboolean going = TRUE; going && service.server; going = wait_for(TICK_MS)) {
    if (atomic_exchange(&hung_up, FALSE))
      reload(&service);
    if (options->runs)
      tick(&service);
  }
  const gboolean served = service.server != NULL;
  subcommand_end(&service.pull);
  run_scheduler_free(service.scheduler);
  alert_sender_finish(&service.sender);
  server_free(service.server);
  db_close(service.db);
  probe_watch_clear(&service.watch);
  setup_free(service.setup);
  g_free(service.arrivals);
  return served || (!*error && error_set(error, "the address was lost while reloading"));
}
