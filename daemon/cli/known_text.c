#include "cli/known_text.h"

#include "explain/known.h"
#include "search/verdict_text.h"

static void print_details(const json_t *bug) {
  static const char *const conditions[] = {"gpu", "driver", "arch", "host_compiler"};
  g_autoptr(GPtrArray) where = list_new();
  if (!*json_get_text(bug, "gpu"))
    list_add(where, "no GPU needed");
  for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
    if (*json_get_text(bug, conditions[i]))
      list_addf(where, "%s%s", i == 1 ? "driver " : "", json_get_text(bug, conditions[i]));
  g_autofree char *joined = list_join(where, ", ");
  style_line(COLOUR_PLAIN, "    %s: %s", json_get_text(bug, "list"), json_get_text(bug, "summary"));
  if (json_is_false(json_object_get(bug, "measured")))
    style_line(COLOUR_YELLOW, "    Likely, but not measured on this version and target.");
  if (*json_get_text(bug, "workaround"))
    style_line(COLOUR_PLAIN, "    Workaround: %s", json_get_text(bug, "workaround"));
  g_autofree char *guard = text_capture("^#define AFFECTED (.*)", json_get_text(bug, "guard"), 1);
  if (guard)
    style_line(COLOUR_PLAIN, "    Guard: %s", guard);
  style_line(COLOUR_DIM, "    %s  (%.10s; %s)", json_get_text(bug, "link"),
             json_get_text(bug, "date"), joined);
}

void known_text_bugs(const json_t *known, const char *member, Colour colour, const char *heading,
                     gboolean in_full) {
  if (json_get_length(known, member))
    style_line(colour, "%s", heading);
  FOR_JSON (bug, known, member) {
    const gboolean plain = json_says(bug, "variant", "default");
    style_line(in_full ? COLOUR_BOLD : COLOUR_PLAIN, "  %s%s%s: %s", json_get_text(bug, "probe"),
               plain ? "" : ":", plain ? "" : json_get_text(bug, "variant"),
               json_get_text(bug, "title"));
    if (in_full)
      print_details(bug);
  }
}

void known_text_never_measured(const json_t *known) {
  const json_t *lists = json_object_get(known, "never_measured");
  FOR_MEMBER (list, unused, lists) {
    g_autoptr(GPtrArray) versions = json_get_list(lists, list);
    g_autofree char *names = verdict_text_versions(versions);
    if (versions->len)
      style_line(COLOUR_YELLOW, "Never measured: %s %s", list, names);
  }
}

void known_text_like(const Home *home, const ProbeVerdict *answer) {
  g_autoptr(json_t) like = json_pack("{so}", "bugs", known_like(home, answer));
  known_text_bugs(like, "bugs", COLOUR_PLAIN,
                  "The same error and versions are among cubisect's published results:", TRUE);
}
