// One run: fetch what is new, try what was never tried, then the rest, and review each time.
#pragma once

#include "db/runs.h"
#include "service/settings.h"

// Waits for any other run in the home, and resumes one that was interrupted. Unless `whole`, it
// fetches nothing and tries only the cells that were never tried. Gives NULL when it was stopped or
// could store nothing; a run that failed otherwise is given, in that state.
Run *nightly_run(const Settings *settings, gboolean whole, GError **error);

// Whether an interrupted run is still to be resumed, and not yet overtaken by the next.
gboolean nightly_resumes(const Settings *settings, const Run *run);
