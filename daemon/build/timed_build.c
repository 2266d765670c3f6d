#include "build/timed_build.h"

typedef struct {
  Builder *builder;
  const BuildSpec *specs[2]; // the candidate's and the baseline's
  gboolean retry;
} TimedBuilds;

static Built *build_side(const TimedBuilds *builds, gboolean of_baseline) {
  BuildSpec spec = *builds->specs[of_baseline];
  spec.from_nothing = TRUE;
  Built *built = build_probe(builds->builder, &spec, REUSE_NONE, builds->retry);
  slowdown_note_metric(built->probe->trial, &spec.probe->slowdown, built->probe->output);
  return built;
}

static Trial *measure(gboolean of_baseline, gpointer data) {
  Built *built = build_side(data, of_baseline);
  Trial *trial = trial_copy(built->probe->trial);
  built_free(built);
  return trial;
}

Built *timed_build(Builder *builder, const BuildSpec *candidate, const BuildSpec *baseline,
                   const char *name, gboolean retry) {
  TimedBuilds builds = {builder, {candidate, baseline}, retry};
  Built *built = build_side(&builds, FALSE);
  slowdown_compare(built->probe->trial,
                   &(SlowdownSides){&candidate->probe->slowdown, limit_names[LIMIT_COMPILE_SECONDS],
                                    name, measure, &builds});
  return built;
}
