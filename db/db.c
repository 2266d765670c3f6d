// PRAGMA user_version counts the migrations that a file has had. Each is applied once, in order, in
// the transaction that raises the count. A migration that has been released is never edited.
#include "db/db.h"

#include "base/assets.h"
#include "db/query.h"

#include <errno.h>
#include <sqlite3.h>
#include <unistd.h>

enum { BUSY_MS = 60000, BUSY_STEP_MS = 10 };

struct Db {
  sqlite3 *handle;
  char *path;
  GHashTable *prepared; // the SQL's address -> Query
  char *failure;
};

static void note_failure(Db *db) {
  if (!db->failure)
    db->failure = g_strdup(sqlite3_errmsg(db->handle));
}

static void execute(Db *db, const char *sql) {
  if (!db->failure && sqlite3_exec(db->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
    note_failure(db);
}

static void bind_next(Query *statement, int position, char type, va_list *args) {
  if (type == 't')
    sqlite3_bind_text(statement, position, g_strdup(va_arg(*args, const char *)), -1, g_free);
  else if (type == 'j')
    sqlite3_bind_text(statement, position, json_line(va_arg(*args, const json_t *)), -1, g_free);
  else if (type == 'i')
    sqlite3_bind_int64(statement, position, va_arg(*args, gint64));
  else
    sqlite3_bind_int(statement, position, va_arg(*args, gboolean) != 0);
}

Query *query(Db *db, const char *sql, const char *types, ...) {
  Query *statement = db->failure ? NULL : g_hash_table_lookup(db->prepared, sql);
  if (!statement) {
    if (db->failure || sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL) != SQLITE_OK) {
      note_failure(db);
      return NULL;
    }
    g_hash_table_insert(db->prepared, (gpointer)sql, statement);
  }
  va_list args;
  va_start(args, types);
  for (int i = 0; types[i]; i++)
    bind_next(statement, i + 1, types[i], &args);
  va_end(args);
  return statement;
}

gboolean query_next(Db *db, Query *query) {
  if (!query)
    return FALSE;
  const int status = sqlite3_step(query);
  if (status == SQLITE_ROW)
    return TRUE;
  if (status != SQLITE_DONE)
    note_failure(db);
  sqlite3_reset(query);
  return FALSE;
}

gint64 query_finish(Db *db, Query *query) {
  gint64 value = 0;
  while (query_next(db, query))
    value = query_integer(query, 0);
  return value;
}

gint64 query_integer(Query *query, int column) { return sqlite3_column_int64(query, column); }

double query_real(Query *query, int column) { return sqlite3_column_double(query, column); }

const char *query_text(Query *query, int column) {
  const char *text = (const char *)sqlite3_column_text(query, column);
  return text ? text : "";
}

char *query_copy(Query *query, int column) { return g_strdup(query_text(query, column)); }

json_t *query_json(Query *query, int column) {
  json_t *json = json_loads(query_text(query, column), 0, NULL);
  return json ? json : json_object();
}

int query_word(Query *query, int column, const char *const *names) {
  const int index = text_index(query_text(query, column), names);
  return MAX(index, 0);
}

gboolean db_check(const Db *db, GError **error) {
  return !db->failure || error_set(error, "cannot use the database %s: %s", db->path, db->failure);
}

void db_begin(Db *db) { execute(db, "BEGIN IMMEDIATE"); }

void db_rollback(Db *db) { sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL); }

gboolean db_commit(Db *db, GError **error) {
  execute(db, "COMMIT");
  if (db->failure)
    db_rollback(db);
  return db_check(db, error);
}

static GPtrArray *migrations(void) {
  GPtrArray *scripts = g_ptr_array_new();
  for (const Asset *asset = assets; asset->path; asset++)
    if (g_str_has_prefix(asset->path, "db/migrations/"))
      g_ptr_array_add(scripts, (gpointer)asset->text);
  return scripts;
}

static gint64 format_of(Db *db) { return query_finish(db, query(db, "PRAGMA user_version", "")); }

// SQLite does not wait for others when it changes the journal mode.
static void use_wal(Db *db) {
  for (int waited = 0; waited < BUSY_MS; waited += BUSY_STEP_MS) {
    if (sqlite3_exec(db->handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL) != SQLITE_BUSY)
      return;
    sqlite3_sleep(BUSY_STEP_MS);
  }
}

static gboolean migrate(Db *db, GError **error) {
  g_autoptr(GPtrArray) scripts = migrations();
  const gint64 found = format_of(db);
  if (found > scripts->len)
    return error_set(error,
                     "%s is in format %d, from a newer cubisect; this one reads up to %u. "
                     "Upgrade cubisect",
                     db->path, (int)found, scripts->len);
  if (found == scripts->len || db->failure)
    return db_check(db, error);
  use_wal(db);
  db_begin(db);
  for (gint64 done = format_of(db); done >= 0 && done < scripts->len; done++) {
    g_autofree char *count = g_strdup_printf("PRAGMA user_version = %d", (int)done + 1);
    execute(db, scripts->pdata[done]);
    execute(db, count);
  }
  return db_commit(db, error);
}

static void finalize(gpointer statement) { sqlite3_finalize(statement); }

// On a read-only file system SQLite cannot make its WAL's files, and must be told that it need not.
static char *frozen_name(const char *path) {
  g_autofree char *wal = g_strconcat(path, "-wal", NULL);
  g_autofree char *uri = access(path, W_OK) != 0 && errno == EROFS && access(wal, F_OK) != 0
                             ? g_filename_to_uri(path, NULL, NULL)
                             : NULL;
  return uri ? g_strconcat(uri, "?immutable=1", NULL) : NULL;
}

Db *db_open(const char *path, DbMode mode, GError **error) {
  g_autoptr(Db) db = STRUCT_NEW(Db, .path = g_strdup(path),
                                .prepared = g_hash_table_new_full(NULL, NULL, NULL, finalize));
  const gboolean absent = mode == DB_READ && access(path, F_OK) != 0 && errno == ENOENT;
  g_autofree char *frozen = mode == DB_READ && !absent ? frozen_name(path) : NULL;
  if (sqlite3_open_v2(absent   ? ":memory:"
                      : frozen ? frozen
                               : path,
                      &db->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI,
                      NULL) != SQLITE_OK)
    note_failure(db);
  sqlite3_busy_timeout(db->handle, BUSY_MS);
  execute(db, "PRAGMA foreign_keys = ON");
  if (!migrate(db, error))
    return NULL;
  // In WAL mode this survives any crash of ours; a power cut can lose only the last commits.
  execute(db, "PRAGMA synchronous = NORMAL");
  if (mode == DB_READ)
    execute(db, "PRAGMA query_only = ON");
  return db_check(db, error) ? g_steal_pointer(&db) : NULL;
}

void db_close(Db *db) {
  if (!db)
    return;
  g_hash_table_unref(db->prepared);
  sqlite3_close(db->handle);
  FREE_ALL(db->path, db->failure, db);
}

gboolean db_verify(Db *db, GError **error) {
  for (Query *check = query(db, "PRAGMA quick_check(1)", ""); query_next(db, check);)
    if (g_strcmp0(query_text(check, 0), "ok") != 0 && !db->failure)
      db->failure = query_copy(check, 0);
  return db_check(db, error);
}
