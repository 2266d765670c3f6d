// The project's published results, apart from this home's own.
#include "explain/known.h"
#include "web/views.h"

#include <microhttpd.h>

json_t *known_view_json(Request *request, GError **error) {
  const char *version = request_param(request, "version");
  const GPtrArray *all = request_known(request, error);
  json_t *known = all ? known_of_version(all, *version ? version : NULL, NULL, error) : NULL;
  if (all && !known)
    request->refusal = MHD_HTTP_BAD_REQUEST;
  return known;
}

static void put_bug(Page *page, const json_t *bug) {
  put_members(page, bug, "<li><a class=\"name\" href=\"{link}\" rel=\"noreferrer\">{title}</a> ");
  put_status(page, json_is_false(json_object_get(bug, "measured")) ? "likely"
                                                                   : json_get_text(bug, "status"));
  put_members(page, bug, "<p>{list}: {summary}</p><p class=\"reason\">{error}</p>");
  if (*json_get_text(bug, "workaround"))
    put_members(page, bug, "<p>Workaround: {workaround}</p>");
  put(page, "<small>%s · measured %.10s · ",
      page_name(page, json_get_text(bug, "probe"), json_get_text(bug, "variant")),
      json_get_text(bug, "date"));
  put_members(page, bug, *json_get_text(bug, "gpu") ? "{gpu}, driver {driver}" : "no GPU needed");
  put_members(page, bug, " · {arch} {host_compiler}</small>");
  if (*json_get_text(bug, "guard"))
    put_members(page, bug,
                "<details><summary>Guard</summary><pre class=\"copy\" "
                "tabindex=\"0\">{guard}</pre></details>");
  put(page, "</li>\n");
}

void known_put_never_measured(Page *page, const json_t *known) {
  const json_t *lists = json_object_get(known, "never_measured");
  FOR_MEMBER (list, unused, lists) {
    g_autoptr(GPtrArray) versions = json_get_list(lists, list);
    if (versions->len)
      put(page, "<p class=\"problem\">Never measured: %s %s</p>", list,
          page_keep(page, list_join(versions, ", ")));
  }
}

void known_view_draw(Page *page, const json_t *known) {
  page->title = "Known bugs";
  put_members(page, known,
              *json_get_text(known, "version") ? "<h1>Known bugs of CUDA {version}</h1>"
                                               : "<h1>Known bugs</h1>");
  put_members(page, known, "<p class=\"lead\">{origin}</p>");
  if (!page->exported)
    put_members(page, known,
                "<form class=\"filters start\"><label>CUDA version <input name=\"version\" "
                "value=\"{version}\" placeholder=\"12.8\"></label><button>Show</button></form>");
  known_put_never_measured(page, known);
  put(page, "<section class=\"card\"><h2>Bugs <small>%zu</small></h2><ul class=\"changes\">",
      json_get_length(known, "bugs"));
  FOR_JSON (bug, known, "bugs")
    put_bug(page, bug);
  put(page, "</ul></section>\n");
  if (!json_get_length(known, "unmeasured"))
    return;
  put(page,
      "<section class=\"card\"><h2>No published result <small>%zu</small></h2><ul "
      "class=\"changes\">",
      json_get_length(known, "unmeasured"));
  FOR_JSON (bug, known, "unmeasured")
    put_members(
        page, bug,
        "<li><a href=\"{link}\" rel=\"noreferrer\">{title}</a> <small>{probe}</small></li>\n");
  put(page, "</ul></section>\n");
}
