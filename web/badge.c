// The SVG badge. Its words say all that its colour does.
#include "base/list.h"
#include "base/text.h"
#include "results/verdict_query.h"
#include "search/upgrade.h"
#include "web/monitor.h"

#include <microhttpd.h>
#include <string.h>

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
static BadgeState look_of(const Verdict *verdict) {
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

static char *draw(const char *name, const char *message, const char *colour) {
  g_autofree char *plain = text_for_xml(name);
  g_autofree char *label = g_utf8_substring(plain, 0, MIN(g_utf8_strlen(plain, -1), LONGEST_LABEL));
  const long left = g_utf8_strlen(label, -1) * LETTER_WIDTH,
             right = (long)strlen(message) * LETTER_WIDTH;
  const long split = left + 2L * PADDING, width = split + right + 2L * PADDING;
  return g_markup_printf_escaped(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%ld\" height=\"20\" role=\"img\">"
      "<title>%s: %s</title><rect width=\"%ld\" height=\"20\" rx=\"3\" fill=\"%s\"/>"
      "<path d=\"M3 0H%ldV20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3\" fill=\"#374151\"/>"
      "<g fill=\"#fff\" font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"11\">"
      "<text x=\"%d\" y=\"14\" textLength=\"%ld\">%s</text>"
      "<text x=\"%ld\" y=\"14\" textLength=\"%ld\">%s</text></g></svg>\n",
      width, plain, message, width, colour, split, PADDING, left, label, split + PADDING, right,
      message);
}

Response monitor_badge(const GPtrArray *entries, const GPtrArray *problems, const char *pick) {
  guint counts[BADGE_STATES] = {[BADGE_UNSURE] = pick ? 0 : problems->len};
  FOR_EACH (ProbeVerdict, entry, entries)
    counts[look_of(entry->verdict)]++;
  BadgeState worst = 0;
  while (worst < BADGE_STATES && !counts[worst])
    worst++;
  g_autofree char *message = worst == BADGE_STATES ? g_strdup("no probes")
                             : pick                ? g_strdup(looks[worst].word)
                                    : g_strdup_printf("%u %s", counts[worst], looks[worst].word);
  return (Response){.status = MHD_HTTP_OK,
                    .type = "image/svg+xml",
                    .body = draw(pick ? pick : "cubisect", message,
                                 looks[worst == BADGE_STATES ? BADGE_UNSURE : worst].colour)};
}

Response monitor_malformed_badge(const char *pick) {
  return (Response){.status = MHD_HTTP_OK,
                    .type = "image/svg+xml",
                    .body = draw(pick, looks[BADGE_UNSURE].word, looks[BADGE_UNSURE].colour)};
}
