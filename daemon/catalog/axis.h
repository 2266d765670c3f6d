// An axis that the user named in the configuration, and the kinds of source that one can have.
#pragma once

#include "base/home.h"
#include "catalog/install.h"
#include "model/order.h"

typedef struct AxisSource AxisSource;

typedef struct {
  const Home *home;
  const char *name;
  const AxisSource *source;
} Axis;

// Hooks that are marked optional may be NULL. All may be called on several threads.
struct AxisSource {
  const char *name;
  gboolean is_local; // listing is cheap and needs no network, so it is never remembered
  gboolean
      is_opaque; // names say nothing of order, so a version that is not listed cannot be placed
  gboolean is_ordered_by_name; // by axis_sort_builds(), for want of any other order
  // Optional: whether an install writes its own path into its files, so that it cannot be moved.
  gboolean (*embeds_prefix)(const Axis *axis);
  // Adds every version to `all`, oldest first, and those that can be had to `available`, in the
  // same order. The others, such as a yanked build or a missing day, are gaps.
  gboolean (*list)(const Axis *axis, GPtrArray *all, GPtrArray *available, GError **error);
  // Makes the directory `dir` of a version.
  gboolean (*install)(const Axis *axis, const char *version, const char *dir, GError **error);
  // Optional: the directory of a version that is used where it lies, or NULL.
  char *(*in_place)(const Axis *axis, const char *version);
  // Optional: the listed version that a user's word stands for. NULL without an error leaves the
  // word to version_selection.h.
  char *(*resolve)(const Axis *axis, const char *typed, GError **error);
  // Optional: the control of a script that has none, as a shell command; or NULL.
  char *(*control)(const Axis *axis, const char *prefix);
  // Optional: a digest of all that a version is made from, in place of one of its files. A stored
  // version with another digest is made again.
  char *(*identify)(const Axis *axis, const char *version);
  // Optional: adds what only the source knows. FALSE disowns a stored version, to be fetched again.
  gboolean (*adopt)(const Axis *axis, Install *install);
};

extern const AxisSource axis_source_conda, axis_source_dir, axis_source_git, axis_source_pip,
    axis_source_url;

// NAME@git is derived from [axis NAME]: a git axis on its repository, for the commits below its
// boundaries. They are kept apart so that NAME's own sweeps and verdicts never meet them.
#define AXIS_DERIVED "@git"
gboolean axis_is_derived(const char *name);

// The name of the section that configures an axis. The caller frees it.
char *axis_section(const char *name);

// Fills in `axis`, which borrows `home` and `name`.
gboolean axis_open(Axis *axis, const Home *home, const char *name, GError **error);

// Whether installing costs next to nothing, as exporting a commit that needs no build does.
gboolean axis_is_cheap(const Axis *axis);

// A value from the axis's section, or NULL. With `error`, its absence is an error.
const char *axis_setting(const Axis *axis, const char *key, GError **error);

// Sorts the names of builds, oldest first, and drops those that the axis's `order` leaves out.
void axis_sort_builds(const Axis *axis, GPtrArray *names);

// Whether the order of the axis's sorted `versions` is more than a guess.
gboolean axis_check_order(const Axis *axis, const GPtrArray *versions, GError **error);

// Asks the source, remembers its listing, and gives the versions that can be had.
GPtrArray *axis_offered(const Axis *axis, GError **error);

// Every version of the latest listing. Fetches nothing.
Order *axis_known(const Axis *axis);

// Installs a version in `dir`, marked as whole.
gboolean axis_install(const Axis *axis, const char *version, const char *dir, GError **error);

// How the id of every build starts under the axis's present settings. The caller frees it.
char *axis_build_mark(const Axis *axis);

// The version installed at `prefix`, or NULL if that is not a whole install.
Install *axis_describe(const Axis *axis, const char *version, const char *prefix);

// Adds an Install for each version that lies in place or in the store.
void axis_installs(const Axis *axis, GPtrArray *installs);
