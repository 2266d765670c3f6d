// What a child process is to be, and the ways in which it can end.
#pragma once

#include <glib.h>

typedef enum {
  CHILD_LOST, // we were asked to stop, or the supervisor was killed: says nothing about the child
  CHILD_NOT_STARTED,
  CHILD_EXITED,
  CHILD_SIGNALLED,
  CHILD_TIMED_OUT,
  CHILD_OUT_OF_MEMORY,
  CHILD_FLOODED,
  CHILD_STARVED,     // it got too little of a core to be judged by the clock
  CHILD_FILLED_DISK, // or something else did
} ChildEnd;

typedef struct {
  const GPtrArray *argv; // argv[0] is a path, or a name on the PATH of `env`
  const GPtrArray *env;  // NAME=value; nothing else is inherited
  const char *dir;       // NULL: ours
  const char *work;      // of a trial, which must not fill the disk, and gets a fair clock; or NULL
  double seconds;        // 0: no cap
  guint64 memory;        // resident bytes of the whole process tree; 0: no cap
} ChildSpec;
