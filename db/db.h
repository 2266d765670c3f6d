// The database. All SQL is in this directory.
//
// The first failure sticks: later calls do nothing and give nothing, and db_commit() or db_check()
// reports it. So check before trusting that something is absent. Not safe on several threads.
#pragma once

#include "base/common.h"

typedef struct Db Db;

typedef enum {
  DB_WRITE, // creates the file if need be
  DB_READ,  // a missing file reads as empty
} DbMode;

// Brings an older file up to date. One from a newer release is refused untouched.
Db *db_open(const char *path, DbMode mode, GError **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

// Starts a write transaction, waiting for any other writer.
void db_begin(Db *db);

// Commits, or after a failure rolls back.
gboolean db_commit(Db *db, GError **error);
void db_rollback(Db *db);
gboolean db_check(const Db *db, GError **error);

// Looks for damage throughout the file.
gboolean db_verify(Db *db, GError **error);

// Copies the database at `path` as it stands at one moment, in whatever format it has, to the new
// file `to`. Writers are not held up.
gboolean db_backup(const char *path, const char *to, GError **error);
