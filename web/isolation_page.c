#include "model/isolation.h"
#include "web/views.h"

static void put_names(Page *page, const char *label, const GPtrArray *names) {
  FOR_EACH (char, name, names)
    put(page, "<li>%s: <code>%s</code></li>", label, name);
}

void isolation_draw(Page *page, const json_t *json) {
  g_autoptr(Isolation) isolation = isolation_from_json(json);
  put(page,
      "<section class=\"card\"><h2>Isolated</h2><p class=\"quiet\">%s %s passes, %s fails. "
      "Isolated ",
      isolation->list, isolation->good, isolation->bad);
  put_time(page, isolation->at);
  put(page, ".</p><ul class=\"details\">");
  put_names(page, "File", isolation->files);
  put_names(page, "Kernel", isolation->kernels);
  if (isolation->probe)
    put(page, "<li>Probe: <code>%s</code></li>", isolation->probe);
  if (isolation->workaround)
    put(page, "<li>Workaround: %s</li>", isolation->workaround);
  FOR_EACH (char, finding, isolation->findings)
    put(page, "<li>%s</li>", finding);
  if (isolation->stopped)
    put(page, "<li>Stopped. %s</li>", isolation->stopped);
  put(page, "</ul></section>\n");
}
