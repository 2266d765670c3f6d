// Which programs may run beside others on one GPU.
#pragma once

#include "db/db.h"
#include "engine/task.h"

// Sets `passed_with` of a program's job if it may. `cell` is where its trial will be stored.
void gpu_sharing_offer(Job *job, const Task *task, Db *db, const Cell *cell);
