// Telling a script or a project of the versions under test, and what it must use of them.
#pragma once

#include "build/toolkit_view.h"
#include "model/job.h"

gboolean exposure_add_versions(Job *job, const BuildSpec *spec, ToolkitViews *views,
                               GError **error);
// Adds the probe's arguments and variables. Its search paths go after those of the versions.
void exposure_add_settings(Job *job, const Probe *probe);
