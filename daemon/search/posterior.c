// A hidden Markov model, summed over a grid of rates. Everything is in logarithms.
#include "search/posterior.h"

#include <math.h>

#define STRAY_RATE 0.001
#define MOST_CHANGE 0.25

static const double flaky_rates[] = {0.9, 0.7, 0.5, 0.35, 0.2, 0.1, 0.05, 0.02};
// The prior share of failures that are flaky. Compilers seldom are.
static const double flaky_share[] = {[STAGE_COMPILE] = 0.01, [STAGE_RUN] = 0.2};

enum { FLAKY = G_N_ELEMENTS(flaky_rates) };
G_STATIC_ASSERT(POSTERIOR_MODELS == 2 * (FLAKY + 1));

typedef struct {
  Rates rates;
  double stay, change;
  guint pinned; // the version that is taken to be bad, or G_MAXUINT
} Model;

Rates posterior_rates(guint model, Stage stage) {
  const guint rate = model / 2;
  const double share = rate == FLAKY ? 1 - flaky_share[stage] : flaky_share[stage] / FLAKY;
  return (Rates){.weight = log(share),
                 .of = {model % 2 ? STRAY_RATE : 0, rate == FLAKY ? 1 : flaky_rates[rate]}};
}

static Model model_at(guint index, guint length, Stage stage) {
  const double change = fmin(MOST_CHANGE, 1.0 / length);
  return (Model){posterior_rates(index, stage), log1p(-change), log(change), G_MAXUINT};
}

double posterior_likelihood(Count count, double rate) {
  return (count.failures ? count.failures * log(rate) : 0) +
         (count.passes ? count.passes * log1p(-rate) : 0);
}

static double add(double a, double b) {
  const double high = fmax(a, b);
  return isinf(high) ? high : high + log1p(exp(fmin(a, b) - high));
}

static double joint(const Count *counts, guint length, Stage stage, const gboolean *bad) {
  double sum = -INFINITY;
  for (guint m = 0; m < POSTERIOR_MODELS; m++) {
    const Model model = model_at(m, length, stage);
    double path = model.rates.weight;
    for (guint i = 0; i < length; i++) {
      path += posterior_likelihood(counts[i], model.rates.of[bad[i] ? 1 : 0]);
      if (i)
        path += bad[i] == bad[i - 1] ? model.stay : model.change;
    }
    sum = add(sum, path);
  }
  return sum;
}

// Walks the versions, combining the two ways into each state with `combine`. Where `came_from` is
// given, it gets the better way at each step.
static void walk(const Count *counts, guint length, const Model *model,
                 double (*combine)(double, double), double score[2], guint8 *came_from) {
  score[0] = score[1] = model->rates.weight;
  for (guint i = 0; i < length; i++) {
    const double before[2] = {score[0], score[1]};
    for (guint state = 0; state < 2; state++) {
      const double stayed = before[state] + model->stay,
                   changed = before[1 - state] + model->change;
      score[state] = (i ? combine(stayed, changed) : before[state]) +
                     posterior_likelihood(counts[i], model->rates.of[state]);
      if (came_from)
        came_from[2 * i + state] = (guint8)(changed > stayed ? 1 - state : state);
    }
    if (i == model->pinned)
      score[0] = -INFINITY;
  }
}

static double total(const Count *counts, guint length, Stage stage, guint pinned) {
  double sum = -INFINITY;
  for (guint m = 0; m < POSTERIOR_MODELS; m++) {
    Model model = model_at(m, length, stage);
    model.pinned = pinned;
    double score[2];
    walk(counts, length, &model, add, score, NULL);
    sum = add(sum, add(score[0], score[1]));
  }
  return sum;
}

double posterior_of(const Count *counts, guint length, Stage stage, const gboolean *bad) {
  return exp(joint(counts, length, stage, bad) - total(counts, length, stage, G_MAXUINT));
}

double posterior_bad_at(const Count *counts, guint length, Stage stage, guint index) {
  return exp(total(counts, length, stage, index) - total(counts, length, stage, G_MAXUINT));
}

void posterior_best(const Count *counts, guint length, Stage stage, gboolean *bad) {
  g_autofree guint8 *came_from = g_new0(guint8, 2 * (gsize)length);
  g_autofree gboolean *path = g_new0(gboolean, length);
  double best = -INFINITY;
  for (guint m = 0; m < POSTERIOR_MODELS; m++) {
    const Model model = model_at(m, length, stage);
    double score[2];
    walk(counts, length, &model, fmax, score, came_from);
    guint state = score[1] > score[0];
    for (guint i = length; i-- > 0;) {
      path[i] = state == 1;
      state = came_from[2 * i + state];
    }
    const double probability = joint(counts, length, stage, path);
    if (probability > best) {
      best = probability;
      memcpy(bad, path, length * sizeof *bad);
    }
  }
}
