#include "model/requirement.h"

#include "model/cell.h"
#include "model/version.h"

Requirement *requirement_parse(const char *text) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(text_regex("(?i)^([a-z][\\w.-]*)(>=|<=|==|!=|>|<|=)(?:sm_?)?(\\w[\\w.+-]*)$"),
                     text, 0, &match))
    return NULL;
  g_autofree char *subject = g_match_info_fetch(match, 1);
  g_autofree char *bound = g_match_info_fetch(match, 3);
  return STRUCT_NEW(Requirement, .subject = g_ascii_strdown(subject, -1),
                    .relation = g_match_info_fetch(match, 2), .bound = version_clean(bound));
}

void requirement_free(Requirement *requirement) {
  if (!requirement)
    return;
  FREE_ALL(requirement->subject, requirement->relation, requirement->bound, requirement);
}

gboolean requirement_is_of_machine(const Requirement *requirement) {
  return !strcmp(requirement->subject, "sm") || !strcmp(requirement->subject, AXIS_DRIVER);
}

// The driver branch that came with each CUDA level.
static const struct {
  const char *level, *branch;
} branches[] = {
    {"11.0", "450"}, {"11.1", "455"}, {"11.2", "460"}, {"11.3", "465"}, {"11.4", "470"},
    {"11.5", "495"}, {"11.6", "510"}, {"11.7", "515"}, {"11.8", "520"}, {"12.0", "525"},
    {"12.1", "530"}, {"12.2", "535"}, {"12.3", "545"}, {"12.4", "550"}, {"12.5", "555"},
    {"12.6", "560"}, {"12.7", "565"}, {"12.8", "570"}, {"12.9", "575"}, {"13.0", "580"},
    {"13.1", "590"}, {"13.2", "595"}, {"13.3", "610"}, {"13.4", "615"}, {"13.5", "620"}};

static gboolean relation_holds(const char *relation, int order) {
  if (!strcmp(relation, "!="))
    return order != 0;
  if (order == 0)
    return strchr(relation, '=') != NULL;
  return strchr(relation, order < 0 ? '<' : '>') != NULL;
}

// The drivers of WSL2 and Jetson tell only their CUDA level, which stands for its branch. Where
// that does not settle the comparison, the requirement is not met.
static gboolean holds_at_level(const Requirement *requirement, const char *level) {
  const char *bound = requirement->bound;
  if (text_matches("\\A\\d\\d?(\\.|\\z)", bound)) // the bound is a CUDA level too
    return relation_holds(requirement->relation, version_compare_bound(level, bound));
  g_autofree char *bound_branch = g_strndup(bound, strcspn(bound, "."));
  for (size_t i = G_N_ELEMENTS(branches); i-- > 0;) {
    const int newer = version_compare(level, branches[i].level);
    if (newer < 0)
      continue;
    const int order = version_compare(branches[i].branch, bound_branch);
    if (newer > 0) // than any level listed, so its branch is known only to be later than this one
      return order >= 0 && relation_holds(requirement->relation, 1);
    const gboolean needs_more_digits = order == 0 && strcmp(bound, bound_branch) != 0;
    return !needs_more_digits && relation_holds(requirement->relation, order);
  }
  return FALSE;
}

gboolean requirement_holds(const Requirement *requirement, const char *value) {
  const gboolean of_driver = !strcmp(requirement->subject, AXIS_DRIVER);
  if (of_driver && g_str_has_prefix(value, DRIVER_LEVEL_PREFIX))
    return holds_at_level(requirement, value + strlen(DRIVER_LEVEL_PREFIX));
  if (of_driver && !g_ascii_isdigit(*value)) // there is no driver, or it does not tell its version
    return FALSE;
  return relation_holds(requirement->relation, version_compare_bound(value, requirement->bound));
}

char *requirement_text(const Requirement *requirement) {
  return g_strconcat(requirement->subject, requirement->relation, requirement->bound, NULL);
}
