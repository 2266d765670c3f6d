#include "explain/repro_files.h"

#include "base/assets.h"
#include "db/inputs.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

// GitHub takes 65,536 characters in an issue.
enum { MOST_IN_SCRIPT = 48 * 1024, BASE64_LINE = 96, LARGEST_DATA_MIB = 64 };

void repro_files_free(ReproFiles *files) {
  if (!files)
    return;
  UNREF_LISTS(files->files, files->programs, files->flags, files->missing);
  probe_copy_free(files->copy);
  FREE_ALL(files->archive, files);
}

static gboolean add_probe(ReproFiles *files, const Question *question, gboolean with_data,
                          GError **error) {
  const Probe *probe = question->probe;
  const ProbeCopy *copy = files->copy = probe_copy_new(probe, NULL, error);
  if (!copy)
    return FALSE;
  g_ptr_array_unref(files->flags);
  files->flags = probe_copy_flags(copy, question->bad.variant->flags);
  g_autofree char *source = probe_copy_source(copy);
  g_ptr_array_add(files->files, copied_file_new(probe->file, source, strlen(source)));
  const GPtrArray *copied = probe_copy_files(copy);
  for (guint i = 1; i < copied->len; i++) {
    const CopiedFile *file = copied->pdata[i];
    if (!with_data && !g_strcmp0(file->name, probe->replay))
      list_addf(files->missing, "%s (the recorded memory, which --with-data adds)", file->name);
    else
      g_ptr_array_add(files->files,
                      STRUCT_NEW(CopiedFile, g_strdup(file->name), g_bytes_ref(file->bytes)));
  }
  const char *header = asset_text("daemon/build/data/cubisect.h");
  if (probe->uses_header)
    g_ptr_array_add(files->files, copied_file_new("cubisect.h", header, strlen(header)));
  return TRUE;
}

// Hidden files such as .env, and files that are not text, are the user's data.
static void add_project_file(ReproFiles *files, const TreeEntry *entry, gboolean with_data) {
  gsize length = 0;
  g_autofree char *bytes = files_read(entry->path, LARGEST_DATA_MIB, &length, NULL);
  const gboolean is_data = entry->type != ENTRY_CODE &&
                           (text_matches("(^|/)\\.", entry->name) || length > MOST_IN_SCRIPT ||
                            !g_utf8_validate_len(bytes ? bytes : "", length, NULL));
  if (!bytes || (is_data && !with_data)) {
    list_addf(files->missing, "%s%s", entry->name, bytes ? " (which --with-data adds)" : "");
    return;
  }
  g_ptr_array_add(files->files, copied_file_new(entry->name, bytes, length));
  if (access(entry->path, X_OK) == 0)
    list_add(files->programs, entry->name);
}

// Its code, and the other files of it that a trial has read.
static void add_project(ReproFiles *files, Db *db, const Question *question, gboolean with_data) {
  g_autoptr(GHashTable) read = inputs_paths(db, question->answer->row);
  FOR_EACH (TreeEntry, entry, question->probe->project->entries)
    if (entry->type == ENTRY_CODE ||
        (entry->type != ENTRY_BUILT && entry->type != ENTRY_DIRECTORY &&
         g_hash_table_contains(read, entry->path)))
      add_project_file(files, entry, with_data);
}

ReproFiles *repro_files_new(Db *db, const Question *question, gboolean with_data, GError **error) {
  g_autoptr(ReproFiles) files = STRUCT_NEW(ReproFiles, NULL, LIST_OF(copied_file_free), list_new(),
                                           list_new(), list_new(), NULL);
  if (question->probe->project)
    add_project(files, db, question, with_data);
  else if (!add_probe(files, question, with_data, error))
    return NULL;
  gsize size = 0;
  FOR_EACH (CopiedFile, file, files->files)
    size += g_bytes_get_size(file->bytes);
  if (size > MOST_IN_SCRIPT)
    files->archive = g_strconcat(question->probe->name, "-repro.tar.gz", NULL);
  return g_steal_pointer(&files);
}

static char *in_base64(GBytes *bytes) {
  g_autofree char *line = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
  GString *text = g_string_new("");
  for (gsize at = 0; at < strlen(line); at += BASE64_LINE)
    g_string_append_printf(text, "%.*s\n", BASE64_LINE, line + at);
  return g_string_free(text, FALSE);
}

void repro_files_add_to_script(GString *script, const CopiedFile *file) {
  g_autofree char *text = copied_file_text(file);
  const char *writer = text ? "cat" : "base64 -d";
  if (!text)
    text = in_base64(file->bytes);
  g_autoptr(GString) end = g_string_new("EOF");
  while (strstr(text, end->str))
    g_string_append_c(end, '_');
  g_autofree char *quoted = g_shell_quote(file->name);
  g_autofree char *dir = g_path_get_dirname(file->name);
  g_autofree char *quoted_dir = g_shell_quote(dir);
  if (strchr(file->name, '/'))
    g_string_append_printf(script, "mkdir -p %s\n", quoted_dir);
  g_string_append_printf(script, "%s > %s <<'%s'\n%s%s%s\n", writer, quoted, end->str, text,
                         !*text || g_str_has_suffix(text, "\n") ? "" : "\n", end->str);
}

void repro_files_write(GString *script, const ReproFiles *files) {
  g_autofree char *quoted =
      files->archive ? g_shell_quote(files->archive) : list_quote(files->programs);
  if (files->archive) {
    g_string_append_printf(script, "tar -xzf %s\n", quoted);
    return;
  }
  FOR_EACH (CopiedFile, file, files->files)
    repro_files_add_to_script(script, file);
  if (files->programs->len)
    g_string_append_printf(script, "chmod +x -- %s\n", quoted);
}

static gboolean add_to_archive(struct archive *archive, const char *name, const void *bytes,
                               gsize length, gboolean is_program) {
  struct archive_entry *entry = archive_entry_new();
  archive_entry_set_pathname(entry, name);
  archive_entry_set_mode(entry, AE_IFREG | (is_program ? FILES_EXECUTABLE : FILES_PLAIN));
  archive_entry_set_size(entry, (la_int64_t)length);
  archive_entry_set_mtime(entry, time(NULL), 0);
  const gboolean is_written =
      archive_write_header(archive, entry) >= ARCHIVE_WARN &&
      (!length || archive_write_data(archive, bytes, length) == (la_ssize_t)length);
  archive_entry_free(entry);
  return is_written;
}

gboolean repro_files_save_archive(const ReproFiles *files, Redaction *redaction, const char *dir,
                                  gboolean *is_changed, GError **error) {
  g_autofree char *path = g_build_filename(dir, files->archive, NULL);
  struct archive *archive = archive_write_new();
  archive_write_set_format_pax_restricted(archive);
  archive_write_add_filter_gzip(archive);
  gboolean is_written = archive_write_open_filename(archive, path) == ARCHIVE_OK;
  FOR_EACH (CopiedFile, file, files->files) {
    g_autofree char *text = copied_file_text(file);
    g_autofree char *clean = text ? redaction_apply(redaction, text, TRUE) : NULL;
    *is_changed |= g_strcmp0(text, clean) != 0;
    is_written = is_written && add_to_archive(archive, file->name,
                                              clean ? clean : g_bytes_get_data(file->bytes, NULL),
                                              clean ? strlen(clean) : g_bytes_get_size(file->bytes),
                                              list_has(files->programs, file->name));
  }
  if (!is_written || archive_write_close(archive) != ARCHIVE_OK)
    is_written = error_set(error, "cannot write %s: %s", path, archive_error_string(archive));
  archive_write_free(archive);
  return is_written;
}
