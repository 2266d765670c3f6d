// What nearly every file needs. Each header outside base/ includes this, directly or through
// another.
#pragma once

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>
