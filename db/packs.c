#include "db/packs.h"

#include "db/query.h"
#include "db/trials.h"

void packs_add(Db *db, const char *pack, gint64 run) {
  query_finish(db, query(db, "INSERT INTO packs (uid, run) VALUES (?,?)", "ti", pack, run));
}

void packs_add_job(Db *db, const char *pack, gint64 job, const Cell *cell, const Trial *build) {
  g_autoptr(json_t) json = build ? trial_to_json(build) : json_object();
  query_finish(db, query(db, "INSERT INTO pack_jobs (pack, job, cell_id, build) VALUES (?,?,?,?)",
                         "tiij", pack, job, cell->id, json));
}

gint64 packs_run(Db *db, const char *pack) {
  return query_finish(db, query(db, "SELECT run FROM packs WHERE uid = ?", "t", pack));
}

Cell *packs_job(Db *db, const char *pack, gint64 job, Trial **build) {
  Query *found =
      query(db, "SELECT cell_id, build FROM pack_jobs WHERE pack = ? AND job = ?", "ti", pack, job);
  if (!query_next(db, found))
    return NULL;
  g_autoptr(json_t) json = query_json(found, 1);
  *build = trial_from_json(json);
  Cell *cell = cells_load(db, query_integer(found, 0));
  query_finish(db, found);
  return cell;
}
