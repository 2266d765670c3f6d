// The posterior is over the place of the change and the rates of posterior.h. The next trials are
// those that give the most information about a version's state for each unit of cost, so the search
// repeats where it is until a new version is the better buy, and goes back when it was misled.
#include "search/boundary_search.h"

#include <math.h>

#define TAIL 0.005
#define UNTOUCHED_ODDS 1e-6 // of a change at an untouched version, against one at any other
enum { MOST_AT_ONCE = 128 };

// The probability of each model together with each place of the change: [model][place].
static double *posterior(const SearchVersion *versions, guint length, gboolean to_bad,
                         Stage stage) {
  double *mass = g_new0(double, (gsize)POSTERIOR_MODELS *length);
  double most = -INFINITY, total = 0;
  for (guint m = 0; m < POSTERIOR_MODELS; m++) {
    const Rates rates = posterior_rates(m, stage);
    double *row = mass + (gsize)m * length, before = rates.weight, after = 0;
    for (guint i = 0; i < length; i++) {
      row[i] = before;
      before += posterior_likelihood(versions[i].count, rates.of[!to_bad]);
    }
    for (guint i = length; i-- > 1;) {
      after += posterior_likelihood(versions[i].count, rates.of[to_bad]);
      row[i] += after + (versions[i].untouched ? log(UNTOUCHED_ODDS) : 0);
      most = fmax(most, row[i]);
    }
    row[0] = -INFINITY;
  }
  for (guint i = 0; i < POSTERIOR_MODELS * length; i++)
    total += mass[i] = exp(mass[i] - most);
  for (guint i = 0; i < POSTERIOR_MODELS * length; i++)
    mass[i] /= total;
  return mass;
}

static double entropy(double p) { return p > 0 && p < 1 ? -p * log(p) - (1 - p) * log1p(-p) : 0; }

// What "did any of these trials fail?" tells of a version. `share` is its state's probability with
// each model, and `chance` that of a failure given both: [state][model].
static double information(double share[2][POSTERIOR_MODELS], double chance[2][POSTERIOR_MODELS]) {
  double fails = 0, left = 0;
  for (int state = 0; state < 2; state++) {
    double likely = 0, failing = 0;
    for (guint m = 0; m < POSTERIOR_MODELS; m++) {
      likely += share[state][m];
      failing += share[state][m] * chance[state][m];
    }
    fails += failing;
    left += likely > 0 ? likely * entropy(failing / likely) : 0;
  }
  return entropy(fails) - left;
}

// `mass` is cumulative along the places.
static void choose(Narrowing *result, const SearchVersion *versions, guint length, gboolean to_bad,
                   Stage stage, const double *mass) {
  double best = -1;
  for (int trials = 1; trials <= MOST_AT_ONCE; trials *= 2) {
    double chance[2][POSTERIOR_MODELS];
    for (guint m = 0; m < POSTERIOR_MODELS; m++)
      for (int state = 0; state < 2; state++)
        chance[state][m] = 1 - pow(1 - posterior_rates(m, stage).of[state], trials);
    for (guint i = 1; i + 1 < length; i++) {
      double share[2][POSTERIOR_MODELS];
      for (guint m = 0; m < POSTERIOR_MODELS; m++) {
        const double *row = mass + (gsize)m * length;
        share[to_bad][m] = row[i];
        share[!to_bad][m] = row[length - 1] - row[i];
      }
      const double worth = information(share, chance) / (trials + versions[i].entry_cost);
      if (worth > best) {
        best = worth;
        result->chosen = i;
        result->trials = trials;
      }
    }
  }
}

Narrowing boundary_search(const SearchVersion *versions, guint length, gboolean to_bad,
                          Stage stage) {
  to_bad = to_bad != FALSE;
  g_autofree double *mass = posterior(versions, length, to_bad, stage);
  Narrowing result = {.below = g_new0(double, length), .high = 1};
  for (guint i = 1; i < length; i++) {
    for (guint m = 0; m < POSTERIOR_MODELS; m++) {
      double *row = mass + (gsize)m * length;
      row[i] += row[i - 1];
      result.below[i] += row[i];
    }
    const double here = result.below[i] - result.below[i - 1];
    if (here > result.certainty) {
      result.certainty = here;
      result.likeliest = i;
    }
    result.low = result.below[i] < TAIL ? i : result.low;
    result.high = result.below[i - 1] < 1 - TAIL ? i : result.high;
  }
  choose(&result, versions, length, to_bad, stage, mass);
  return result;
}
