#include "execute/worker_files.h"

#include "base/child.h"
#include "model/tracing.h"

#define ON_EVERY_SYSTEM "/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|gcc_s)\\.so[.\\d]*)$"

// Where GLib has no static library, the worker is linked with the shared one, and looks for it in
// `lib` beside itself first.
json_t *worker_files(void) {
  g_autofree char *tracer = tracing_library();
  json_t *files =
      json_pack("{so so}", "cubisect-worker", json_text(child_worker()), TRACER, json_text(tracer));
  g_autoptr(GPtrArray) argv = list_of_one(child_worker());
  g_autoptr(GPtrArray) env = list_of_one("LD_TRACE_LOADED_OBJECTS=1");
  g_autoptr(ChildResult) loader = child_run(&(ChildSpec){.argv = argv, .env = env});
  g_autoptr(GPtrArray) libraries = text_capture_all(" => (/.*) \\(0x", loader->output);
  FOR_EACH (char, path, libraries) {
    g_autofree char *name = g_strconcat("lib", strrchr(path, '/'), NULL);
    if (!text_matches(ON_EVERY_SYSTEM, path))
      json_object_set_new(files, name, json_text(path));
  }
  return files;
}
