// An axis with its source: one that the user named in the configuration, or a built-in list of
// toolkits or drivers that is open for fetching.
#pragma once

#include "base/home.h"
#include "catalog/source.h"
#include "model/order.h"

struct Axis {
  const Home *home;
  const char *name;
  const Source *source;
  SourceClient *client; // only while a built-in list is being fetched
};

// NAME@git is derived from [axis NAME]: a git axis on its repository, for the commits below its
// boundaries. They are kept apart so that NAME's own sweeps and verdicts never meet them.
#define AXIS_DERIVED "@git"
gboolean axis_is_derived(const char *name);

// The name of the section that configures an axis. The caller frees it.
char *axis_section(const char *name);

// The part that a list's versions replace. An [axis NAME] with a source takes that name over.
Part axis_part(const Home *home, const char *list);
// Whether it is a list of toolkits, of drivers or of parts. The user names all others.
gboolean axis_is_built_in(const Home *home, const char *name);

// Opens an axis that the user named. It borrows `home` and `name`, and needs no closing.
gboolean axis_open(Axis *axis, const Home *home, const char *name, GError **error);

// Whether installing costs next to nothing, as exporting a commit that needs no build does.
gboolean axis_is_cheap(const Axis *axis);

// Whether its versions are git commits.
gboolean axis_has_commits(const Axis *axis);

// A digest of the settings that say what its versions are made from. The caller frees it.
char *axis_origin(const Axis *axis);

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

// Whether `dir` holds the whole of that version.
gboolean axis_verify(const Axis *axis, const char *version, const char *dir, GError **error);

// Adds an Install for each version that lies in place or in the store.
void axis_installs(const Axis *axis, GPtrArray *installs);
