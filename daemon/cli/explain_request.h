// What the commands that look into one failure share: their options, and choosing the question.
#pragma once

#include "cli/trial_options.h"
#include "explain/question.h"
#include "probe/corpus.h"

typedef struct {
  TrialOptions trial_options;
  BisectOptions wanted;
  TrialRunner *runner;
  Probe *probe;
  char *axis; // as typed, or that of the last question; or NULL
  Question *question;
  guint packed; // by the sweep that came first
} ExplainRequest;

#define EXPLAIN_SIDES(request)                                                                     \
  CLI_TEXT("axis", (gpointer) & (request).wanted.axis, "The axis to look along", "AXIS"),          \
      CLI_TEXT("good", (gpointer) & (request).wanted.good, "The version that passes", "VERSION"),  \
      CLI_TEXT("bad", (gpointer) & (request).wanted.bad, "The version that fails", "VERSION")
#define EXPLAIN_SOURCE(request)                                                                    \
  CLI_TEXT("from", (gpointer) & (request).wanted.source, "Where to fetch tools and libraries",     \
           "SOURCE")
#define EXPLAIN_OPTIONS(request)                                                                   \
  EXPLAIN_SIDES(request), EXPLAIN_SOURCE(request), TRIAL_OPTIONS((request).trial_options)

// Opens the trial runner, chooses the question about the command's argument, and calls `answer`.
int explain_request_run(const Cli *cli, ExplainRequest *request,
                        int (*answer)(const Cli *, GError **), GError **error);

// What the user has to do about an explanation that is not complete.
void explain_request_print_next(const ExplainRequest *request, const Explanation *explanation);
