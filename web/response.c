#include "web/response.h"

Response response_json(unsigned status, const json_t *json) {
  g_autofree char *text = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
  return (Response){status, "application/json", g_strconcat(text, "\n", NULL)};
}

Response response_error(unsigned status, const char *message) {
  g_autoptr(json_t) json = json_pack("{so}", "error", json_text(message));
  return response_json(status, json);
}
