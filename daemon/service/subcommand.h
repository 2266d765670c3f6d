// A command of our own, in a process of its own. So the daemon stays small and outlives any crash,
// and the command keeps the configuration that it began with.
#pragma once

#include "base/common.h"
#include "base/home.h"

typedef struct {
  GPid pid;       // 0 when none is running
  gint64 stopped; // when it was asked to stop, or 0
} Subcommand;

// `words` follow the program's name. It shares our standard error, and ends if we do.
gboolean subcommand_start(Subcommand *subcommand, const Home *home, const GPtrArray *words,
                          GError **error);

// Asks it to stop. subcommand_poll() kills one that does not.
void subcommand_stop(Subcommand *subcommand);

// TRUE once, when it has ended. `*failure` is set unless it exited 0 or was asked to stop.
gboolean subcommand_poll(Subcommand *subcommand, GError **failure);

// Stops it and waits.
void subcommand_end(Subcommand *subcommand);
