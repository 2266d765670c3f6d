// What the sources that fetch packages have in common: running the user's package manager,
// remembering its listings, and pinning the packages of a CUDA release.
#pragma once

#include "base/home.h"
#include "catalog/source.h"
#include "model/components.h"

struct PackageManager {
  const char *programs; // for messages
  // The start of its command line, or NULL when it is not installed.
  GPtrArray *(*find_command)(void);
  GPtrArray *(*package_versions)(SourceClient *client, const char *package, GError **error);
  const char *release_package; // the metapackage that has a version for each CUDA release
};

extern const PackageManager conda_manager, pip_manager;

// A source in use for one list. Safe on several threads.
struct SourceClient {
  const Source *source;
  const Home *home;
  const char *list;
  const Packages *packages; // of a built-in list's own component
  const char *section;      // the axis whose `index` and `channel` apply
  GPtrArray *command;       // of the package manager
  GHashTable *listings;     // package -> versions
  json_t *depends;          // conda's: package -> version -> what it depends on
  GPtrArray *manifests;     // of NVIDIA's releases, once they are read
  GMutex lock;
};

SourceClient *source_client_new(const Source *source, const Home *home, const char *list,
                                GError **error);
void source_client_free(SourceClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceClient, source_client_free)

gboolean source_client_is_nvcc(const SourceClient *client);

// A package's versions in order, asked for once. The list belongs to the client.
const GPtrArray *source_client_versions(SourceClient *client, const char *package, GError **error);

// The source's name for `version` of `package`, which may add a suffix such as .post1; or NULL. The
// text belongs to the client.
const char *source_client_exactly(SourceClient *client, const char *package, const char *version,
                                  GError **error);

// Adds PACKAGE==VERSION to `args`, if the source has that version.
gboolean source_client_pin(SourceClient *client, GPtrArray *args, const char *package,
                           const char *version, GError **error);

// The same for a component that goes with `compiler`. If the source lacks `wanted`, this takes the
// nearest of the compiler's minor version, and tells the user.
gboolean source_client_pin_nearest(SourceClient *client, GPtrArray *args, const char *package,
                                   const char *wanted, const char *compiler, GError **error);

// The versions of the package that describes each release, or NULL.
const GPtrArray *source_client_labels(SourceClient *client);
// Sets `*label` to the first release that has `compiler` by the source's own metadata, or to NULL
// if the source describes none. The text belongs to the client. FALSE means that asking failed.
gboolean source_client_find_release(SourceClient *client, const char *compiler, const char **label,
                                    GError **error);

// Sets the error for a compiler whose release neither this program nor the source describes.
gboolean source_client_refuse_unknown_release(const SourceClient *client, const char *compiler,
                                              GError **error);

// Runs the package manager with `args` in the user's own environment, so that their mirrors and
// logins apply. Gives what it printed, for the caller to free.
char *source_client_run(const SourceClient *client, const GPtrArray *args, GError **error);

// Takes credentials out of the notes that a package manager leaves in `dir`.
gboolean source_client_scrub(const char *dir, GError **error);

// The words of `verb`, and the options that name the index or channel.
GPtrArray *source_conda_arguments(const SourceClient *client, const char *verb);
GPtrArray *source_pip_arguments(const SourceClient *client, const char *verb);

#define SOURCE_PIP_INSTALL "install --quiet --no-compile --no-user --only-binary=:all:"

// The JSON object among what conda printed, or NULL.
json_t *source_conda_answer(const char *output);

// The versions in what `pip index versions` printed, newest first.
GPtrArray *source_pip_listed(const char *package, const char *output, GError **error);

// Whether this NVRTC carries its headers inside it.
gboolean source_client_bundles_headers(const char *version);
