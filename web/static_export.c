#include "web/static_export.h"

#include "base/stop.h"
#include "web/address.h"
#include "web/export_manifest.h"
#include "web/routes.h"

// A page that says why it cannot be shown is written too, so that no link leads nowhere.
static gboolean write_one(Request *request, ExportManifest *manifest, const char *address,
                          const char *file, GError **error) {
  if (stop_requested())
    return error_set(error, "the export was stopped; run it again to finish it");
  const char *query = strchr(address, '?');
  g_autofree char *decoded = g_uri_unescape_segment(address, query, NULL);
  g_autofree char *path = g_strconcat("/", decoded, NULL);
  g_autoptr(GHashTable) params =
      g_uri_parse_params(query ? query + 1 : "", -1, "&", G_URI_PARAMS_NONE, error);
  if (!params)
    return FALSE;
  g_autofree char *body = routes_answer(request, path, params).body;
  return db_check(request->db, error) && export_manifest_write(manifest, file, body, error);
}

guint static_export_write(const Website *site, const char *dir, GError **error) {
  g_auto(Request) request = {.site = site, .links = list_new()};
  g_autoptr(ExportManifest) manifest =
      request_verdicts(&request, error) ? export_manifest_open(dir, error) : NULL;
  if (!manifest)
    return 0;
  request.redaction = redaction_new_for_home(request.db, site->home);
  g_autoptr(GHashTable) files = TABLE_OF(NULL);
  list_add(request.links, "");
  while (request.links->len) {
    g_autofree char *address = g_ptr_array_steal_index(request.links, request.links->len - 1);
    char *file = address_file(address);
    if (g_hash_table_add(files, file) && !write_one(&request, manifest, address, file, error))
      return 0;
  }
  return export_manifest_finish(manifest, error) ? g_hash_table_size(files) : 0;
}
