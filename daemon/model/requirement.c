#include "model/requirement.h"

#include "base/text.h"
#include "model/version.h"

#include <string.h>

Requirement *requirement_parse(const char *text) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(text_regex("(?i)^([a-z][\\w.-]*)(>=|<=|==|!=|>|<|=)(?:sm_?)?(\\w[\\w.+-]*)$"),
                     text, 0, &match))
    return NULL;
  g_autofree char *subject = g_match_info_fetch(match, 1);
  g_autofree char *bound = g_match_info_fetch(match, 3);
  Requirement *requirement = g_new0(Requirement, 1);
  *requirement = (Requirement){.subject = g_ascii_strdown(subject, -1),
                               .relation = g_match_info_fetch(match, 2),
                               .bound = version_clean(bound)};
  return requirement;
}

void requirement_free(Requirement *requirement) {
  if (!requirement)
    return;
  g_free(requirement->subject);
  g_free(requirement->relation);
  g_free(requirement->bound);
  g_free(requirement);
}

gboolean requirement_holds(const Requirement *requirement, const char *value) {
  const int order = version_compare_bound(value, requirement->bound);
  if (!strcmp(requirement->relation, "!="))
    return order != 0;
  return strchr(requirement->relation, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
}

char *requirement_text(const Requirement *requirement) {
  return g_strconcat(requirement->subject, requirement->relation, requirement->bound, NULL);
}
