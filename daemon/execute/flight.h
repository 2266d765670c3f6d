// One job array, and its directory in the home: a manifest for each task that has not been
// answered, and the answers as they come (see worker/task.h). Whoever waits for it holds the
// directory's lock.
#pragma once

#include "execute/carrier.h"

typedef struct {
  const Home *home;
  char *dir, *name;
  int lock;
  GHashTable *tasks; // the path of each unanswered one, without its suffix -> its manifest
} Flight;

// Submits a task for as many of the JSON array `manifests` as Slurm's limits allow, and takes those
// out of the array. If the user's other jobs leave no room, it waits for them.
Flight *flight_submit(const Executor *executor, json_t *manifests, GError **error);

// Takes over the flights that nobody waits for. Those that are too old to be of use are ended.
GPtrArray *flight_abandoned(const Home *home);

// Told of an answer, which is forgotten once this returns.
typedef void (*FlightSink)(const json_t *manifest, const json_t *answer, gpointer data);

// Waits until every task has answered or left the queue, or we are told to stop. Gives what became
// of one that did not answer, for the caller to free; or NULL.
char *flight_await(Flight *flight, const Site *site, FlightSink sink, gpointer data);

// Cancels what is left of it, and removes its directory.
void flight_end(const Flight *flight);

// Without flight_end(), it is left for a later command.
void flight_free(Flight *flight);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flight, flight_free)
