// A source lists the versions of a compiler that can be had, and turns one into a directory.
#pragma once

#include "base/home.h"
#include "base/json.h"

typedef struct SourceClient SourceClient;

typedef struct {
  const char *name;
  // The next four are only for a source that works through a package client.
  // The start of the command line of the user's own client, or NULL when none is installed.
  GPtrArray *(*client)(void);
  const char *client_names; // for messages
  // The versions of one of its packages.
  GPtrArray *(*package_versions)(SourceClient *source_client, const char *package, GError **error);
  const char *release_package; // the metapackage that has a version for each CUDA release
  // The version of the list's compiler in the release `label`, by the source's own metadata. NULL
  // without an error means that the source does not describe that release. The caller frees it.
  char *(*compiler_in)(SourceClient *source_client, const char *label, GError **error);
  GPtrArray *(*offered)(SourceClient *source_client, GError **error);
  gboolean (*install)(SourceClient *source_client, const char *version, const char *dir,
                      GError **error);
} Source;

extern const Source source_conda, source_nvidia, source_pip;

// A source at work for one list. Safe on several threads.
struct SourceClient {
  const Source *source;
  const Home *home;
  const char *list;
  const char *section; // the axis whose `index` and `channel` apply
  GPtrArray *client;
  GHashTable *listings; // package -> versions
  json_t *depends;      // conda's: package -> version -> what it depends on
  GPtrArray *manifests; // of NVIDIA's releases, once they are read
  GMutex lock;
};

SourceClient *source_client_new(const char *source, const Home *home, const char *list,
                                GError **error);
void source_client_free(SourceClient *source_client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceClient, source_client_free)

gboolean source_client_is_nvcc(const SourceClient *source_client);

// A package's versions in order, asked for once. The list belongs to the supplier.
const GPtrArray *source_client_versions(SourceClient *source_client, const char *package,
                                        GError **error);

// The source's name for `version` of `package`, which may add a suffix such as .post1; or NULL. The
// text belongs to the supplier.
const char *source_client_exactly(SourceClient *source_client, const char *package,
                                  const char *version, GError **error);

// The same for a component that goes with `compiler`. If the source lacks `wanted`, this gives the
// nearest of the compiler's minor version, and tells the user.
const char *source_client_companion(SourceClient *source_client, const char *package,
                                    const char *wanted, const char *compiler, GError **error);

// Sets `*label` to the first release that has `compiler` by the source's own metadata, or to NULL
// if the source describes none. The text belongs to the supplier. FALSE means that it could not
// say.
gboolean source_client_find_release(SourceClient *source_client, const char *compiler,
                                    const char **label, GError **error);

// Sets the error for a compiler whose release neither this program nor the source describes.
gboolean source_client_refuse_unknown_release(const SourceClient *source_client,
                                              const char *compiler, GError **error);

// Runs the client with `args` in the user's own environment, so that their mirrors and logins
// apply. Gives what it printed, for the caller to free.
char *source_client_run(const SourceClient *source_client, const GPtrArray *args, GError **error);

// Takes credentials out of the notes that a client leaves in `dir` on where its packages came from.
gboolean source_client_scrub(const char *dir, GError **error);

// The words of `verb`, and the options that point the client at the index or channel.
GPtrArray *source_conda_arguments(const SourceClient *source_client, const char *verb);
GPtrArray *source_pip_arguments(const SourceClient *source_client, const char *verb);

#define SOURCE_PIP_INSTALL "install --quiet --no-compile --no-user --only-binary=:all:"

// The JSON object among what a conda client printed, or NULL.
json_t *source_conda_answer(const char *output);

// The versions in what `pip index versions` printed, newest first.
GPtrArray *source_pip_listed(const char *package, const char *output, GError **error);

// Whether this NVRTC carries its headers inside it.
gboolean source_client_bundles_headers(const char *version);
