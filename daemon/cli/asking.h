// What the commands that look into one failure share: their options, and choosing the question.
#pragma once

#include "cli/trying.h"
#include "explain/question.h"
#include "probe/corpus.h"

typedef struct {
  Trying trying;
  BisectOptions wanted;
  Bench *bench;
  Probe *probe;
  char *axis; // as typed, or that of the last question; or NULL
  Question *question;
  guint packed; // by the sweep that came first
} Asking;

#define ASKING_SIDES(asking)                                                                       \
  CLI_TEXT("axis", (gpointer) & (asking).wanted.axis, "The axis to look along", "AXIS"),           \
      CLI_TEXT("good", (gpointer) & (asking).wanted.good, "The version that passes", "VERSION"),   \
      CLI_TEXT("bad", (gpointer) & (asking).wanted.bad, "The version that fails", "VERSION")
#define ASKING_OPTIONS(asking)                                                                     \
  ASKING_SIDES(asking),                                                                            \
      CLI_TEXT("from", (gpointer) & (asking).wanted.source, "Where to fetch ptxas and nvdisasm",   \
               "SOURCE"),                                                                          \
      TRYING_OPTIONS((asking).trying)

// Opens the bench, chooses the question about the command's argument, and calls `answer`.
int asking_run(const Cli *cli, Asking *asking, int (*answer)(const Cli *, GError **),
               GError **error);

// What the user has to do about an explanation that is not complete.
void asking_print_next(const Asking *asking, const json_t *explanation);
