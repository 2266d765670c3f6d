#include "search/upgrade.h"

#include "search/verdict_text.h"

static const VersionCounts *point_at(const GPtrArray *points, const char *version) {
  FOR_EACH (VersionCounts, version_counts, points)
    if (!strcmp(version_counts->version, version))
      return version_counts;
  return NULL;
}

// Why a version can be said neither to pass nor to fail; or NULL.
static char *doubt_about(const Verdict *verdict, const char *version) {
  const VersionResult *result = verdict_result(verdict, version);
  if (!result)
    return g_strdup_printf(point_at(verdict->series->elsewhere, version)
                               ? "%s was tried only under other conditions"
                               : "%s is untested",
                           version);
  const Tally *latest = result->latest;
  if (latest->outcome == OUTCOME_WAITING)
    return g_strdup_printf("%s is waiting for a GPU", version);
  if (!outcome_is_evidence(latest->outcome))
    return g_strdup_printf("%s %s: %s", version,
                           latest->outcome == OUTCOME_SKIP ? "was skipped" : "could not be tried",
                           latest->reason);
  if (result->passes && (result->failures || result->other_failures))
    return g_strdup_printf("%s fails at times", version);
  const gboolean overruled =
      !verdict->output_differs && (result->passes > 0) != (result->counts_as == COUNTS_AS_GOOD);
  if (overruled || (result->passes && verdict->flaky && verdict->doubt != DOUBT_NONE))
    return g_strdup_printf("the probe is flaky, and %s has too few trials", version);
  return NULL;
}

// A difference between two versions is held to the same standard as a boundary.
static char *doubt_between(const Verdict *verdict, const VersionResult *passing,
                           const VersionResult *failing) {
  if (!failing->failures)
    return NULL;
  if (verdict->doubt == DOUBT_NOISE || verdict->doubt == DOUBT_FLAKY)
    return verdict_text_summary(verdict);
  if (list_has(verdict->unconfirmed, passing->version) ||
      list_has(verdict->unconfirmed, failing->version))
    return g_strdup_printf("%s failed and %s passed, but that is not confirmed", failing->version,
                           passing->version);
  return NULL;
}

static char *describe_output(const Verdict *verdict, const char *version) {
  return g_strdup_printf("%s passes, but %s something else; see `cubisect first-bad`", version,
                         verdict->status == STATUS_CHANGED ? "prints" : "may print");
}

// Words of failure are harmless only if other versions print them too.
static char *doubt_about_words(const Verdict *verdict, const VersionResult *result) {
  if (!*result->latest->signature)
    return NULL;
  FOR_EACH (VersionResult, other, verdict->results)
    if (other != result && other->passes)
      return NULL;
  return g_strdup_printf(
      "%s exits 0, but prints '%s'; sweep a version that is known to be good, to "
      "see whether it prints that too",
      result->version, result->latest->reason);
}

Outcome upgrade_outcome(const Verdict *verdict, const char *version, char **reason) {
  const VersionResult *result = verdict_result(verdict, version);
  if (result && result->latest->outcome == OUTCOME_FAIL) {
    *reason = g_strdup(result->latest->reason);
    return OUTCOME_FAIL;
  }
  *reason = doubt_about(verdict, version);
  if (!*reason && result && result->output_group)
    *reason = describe_output(verdict, version);
  if (!*reason && result)
    *reason = doubt_about_words(verdict, result);
  return *reason ? OUTCOME_WAITING : OUTCOME_PASS;
}

// No GPU is needed to see that what compiled no longer does.
static gboolean stops_compiling(const VersionResult *before, const VersionResult *after) {
  return before && after && before->latest->outcome == OUTCOME_WAITING && before->passes &&
         !before->failures && !after->passes && after->failures;
}

Effect upgrade_effect(const Verdict *verdict, const char *from, const char *to, char **reason) {
  const VersionResult *before = verdict_result(verdict, from), *after = verdict_result(verdict, to);
  g_autofree char *doubt = stops_compiling(before, after) ? NULL : doubt_about(verdict, from);
  g_autofree char *new_doubt = doubt_about(verdict, to);
  if (new_doubt) {
    *reason = doubt && strcmp(from, to) != 0 ? g_strconcat(new_doubt, "; ", doubt, NULL)
                                             : g_strdup(new_doubt);
    return EFFECT_UNKNOWN;
  }
  if (doubt) {
    *reason = g_strdup_printf("%s %s, but %s", to, after->passes ? "passes" : "fails", doubt);
    return EFFECT_UNKNOWN;
  }
  *reason = NULL;
  if (before->passes && after->passes && before->output_group != after->output_group) {
    *reason = describe_output(verdict, to);
    return EFFECT_UNKNOWN;
  }
  if (before->passes && after->passes)
    return EFFECT_STILL_PASSES;
  const VersionResult *failing = after->passes ? before : after;
  const VersionResult *other = after->passes ? after : before;
  *reason = other->passes ? doubt_between(verdict, other, failing) : NULL;
  if (*reason)
    return EFFECT_UNKNOWN;
  *reason = g_strdup(failing->latest->reason);
  if (before->passes)
    return EFFECT_BREAKS;
  return after->passes ? EFFECT_FIXES : EFFECT_STILL_FAILS;
}
