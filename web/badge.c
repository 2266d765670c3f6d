// The SVG badge. Its words carry the whole message, so that nobody needs to tell colours apart.
#include "search/upgrade.h"
#include "web/monitor.h"

#include <microhttpd.h>

enum { LETTER_WIDTH = 7, PADDING = 6, LONGEST_LABEL = 48 };

// Worst first.
typedef enum {
  BADGE_REGRESSED,
  BADGE_FAILING,
  BADGE_CHANGED,
  BADGE_UNSURE,
  BADGE_PASSING,
  BADGE_STATES
} BadgeState;

static const struct {
  const char *word, *colour;
} looks[BADGE_STATES] = {[BADGE_REGRESSED] = {"regressed", "#c62828"},
                         [BADGE_FAILING] = {"failing", "#b45309"},
                         [BADGE_CHANGED] = {"changed", "#b45309"},
                         [BADGE_UNSURE] = {"inconclusive", "#6b7280"},
                         [BADGE_PASSING] = {"passing", "#2e7d32"}};

// A verdict is good even when its newest version was skipped, or fails in another way. Green needs
// a pass from that version.
static BadgeState state_of(const Verdict *verdict) {
  if (verdict->status == STATUS_REGRESSED)
    return BADGE_REGRESSED;
  if (verdict->status == STATUS_INCONCLUSIVE)
    return BADGE_UNSURE;
  if (verdict->status == STATUS_BAD)
    return BADGE_FAILING;
  const VersionResult *newest = verdict->results->pdata[verdict->results->len - 1];
  g_autofree char *reason = NULL;
  const Outcome outcome = upgrade_outcome(verdict, newest->version, &reason);
  if (outcome == OUTCOME_PASS)
    return BADGE_PASSING;
  if (outcome == OUTCOME_FAIL)
    return BADGE_FAILING;
  return newest->output_group ? BADGE_CHANGED : BADGE_UNSURE;
}

static Response draw(const char *name, const char *message, BadgeState state) {
  g_autofree char *plain = text_for_xml(name);
  g_autofree char *label = g_utf8_substring(plain, 0, MIN(g_utf8_strlen(plain, -1), LONGEST_LABEL));
  const long left = g_utf8_strlen(label, -1) * LETTER_WIDTH,
             right = (long)strlen(message) * LETTER_WIDTH;
  const long split = left + 2L * PADDING, width = split + right + 2L * PADDING;
  char *svg = g_markup_printf_escaped(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%ld\" height=\"20\" role=\"img\">"
      "<title>%s: %s</title><rect width=\"%ld\" height=\"20\" rx=\"3\" fill=\"%s\"/>"
      "<path d=\"M3 0H%ldV20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3\" fill=\"#374151\"/>"
      "<g fill=\"#fff\" font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"11\">"
      "<text x=\"%d\" y=\"14\" textLength=\"%ld\">%s</text>"
      "<text x=\"%ld\" y=\"14\" textLength=\"%ld\">%s</text></g></svg>\n",
      width, plain, message, width, looks[state].colour, split, PADDING, left, label,
      split + PADDING, right, message);
  return (Response){MHD_HTTP_OK, "image/svg+xml", svg};
}

// Shows the worst state: for one probe by name, and for all of them with a count.
Response monitor_badge(Request *request, const char *pick) {
  g_autoptr(GError) error = NULL;
  if (!request_open(request, &error) || (!*pick && !request_verdicts(request, &error)))
    return response_error(MHD_HTTP_SERVICE_UNAVAILABLE, error->message);
  g_autoptr(GPtrArray) verdicts = *pick ? request_probe_as(request, pick, NULL, TRUE, &error)
                                        : g_ptr_array_ref(request->verdicts);
  if (!verdicts && !request->malformed)
    return response_error(MHD_HTTP_NOT_FOUND, error->message);
  // A probe that cannot be loaded counts as inconclusive.
  guint counts[BADGE_STATES] = {[BADGE_UNSURE] = *pick ? !verdicts : request->problems->len};
  if (verdicts)
    FOR_EACH (ProbeVerdict, item, verdicts)
      counts[state_of(item->verdict)]++;
  for (BadgeState state = 0; state < BADGE_STATES; state++) {
    if (!counts[state])
      continue;
    g_autofree char *counted = g_strdup_printf("%u %s", counts[state], looks[state].word);
    return *pick ? draw(pick, looks[state].word, state) : draw("cubisect", counted, state);
  }
  return draw("cubisect", "no probes", BADGE_UNSURE);
}
