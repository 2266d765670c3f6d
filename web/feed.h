// The changes as an Atom feed.
#pragma once

#include "web/request.h"
#include "web/response.h"

Response feed_answer(Request *request);
