// A version in a directory is identified by a digest of its files, so that a rebuild is judged
// afresh. But tests write logs and results into the directory that they test, and those must
// neither spoil the trial nor make the version a new one for the next command.
//
// A file that changed while trials ran is taken for a probe's output if it is named like a log, if
// it was an output before, or if it is new and not something that a probe would include, link, run
// or import. Any other change means that the version was replaced.
//
// The note keeps two digests for each output: the one that the version was identified with
// (`before`, which is "" for a new file), and the one that the trials left (`after`). Later
// commands count the file as `before` for as long as it is `after`. A log counts as `before`
// whatever it holds.
#include "catalog/build_tree.h"

#include "base/digest_file.h"
#include "base/parallel.h"
#include "base/progress.h"

enum {
  REST_PER_LOOK = 20,   // so that looking takes at most a twentieth of the time
  CHEAP_LOOK_US = 2000, // a look that is this quick follows every trial
};

struct BuildTree {
  char *prefix, *note;
  json_t *files;     // name -> digest, in the order of files_walk()
  gint64 next_look;  // in monotonic microseconds
  gboolean look_due; // a trial has ended since the last look
  gboolean has_warned;
  GMutex lock;
};

static gboolean is_log(const char *name) {
  return g_utf8_validate(name, -1, NULL) &&
         text_matches("\\.(log(\\.\\w+)?|gcda)\\z|(\\A|/)(Testing|logs?)/[^.]*(\\.(txt|xml))?\\z",
                      name);
}

static gboolean is_used_by_probes(const char *name) {
  return g_utf8_validate(name, -1, NULL) &&
         text_matches("\\A(bin|include|lib|lib64)/|\\.(h|hpp|cuh|py)\\z", name);
}

static json_t *digests_below(const char *prefix) {
  g_autoptr(GPtrArray) names = files_walk(prefix);
  json_t *files = json_object();
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(prefix, name, NULL);
    g_autofree char *digest = digest_file(path);
    json_object_set_new_nocheck(files, name, json_string(digest ? digest : "unreadable"));
  }
  return files;
}

static json_t *read_outputs(const BuildTree *tree) {
  g_autoptr(json_t) outputs = tree->note ? json_load_file(tree->note, 0, NULL) : NULL;
  return json_is_object(outputs) ? g_steal_pointer(&outputs) : json_object();
}

BuildTree *build_tree_read(const char *prefix, const char *note) {
  BuildTree *tree = STRUCT_NEW(BuildTree, .prefix = g_strdup(prefix), .note = g_strdup(note),
                               .files = digests_below(prefix));
  g_mutex_init(&tree->lock);
  g_autoptr(json_t) outputs = read_outputs(tree);
  FOR_MEMBER (name, output, outputs) {
    const char *now = json_get_text(tree->files, name), *before = json_get_text(output, "before");
    if (!*now || !(is_log(name) || json_says(output, "after", now)))
      continue;
    if (*before)
      json_object_set_new(tree->files, name, json_string(before));
    else
      json_object_del(tree->files, name);
  }
  return tree;
}

char *build_tree_digest(const BuildTree *tree) {
  g_autoptr(GPtrArray) parts = list_new();
  FOR_MEMBER (name, digest, tree->files) {
    list_addf(parts, "%s %s", json_string_value(digest), name); // stored build ids depend on this
  }
  return digest_list(parts);
}

static GPtrArray *changed_names(const json_t *before, const json_t *after) {
  GPtrArray *names = list_new();
  FOR_MEMBER (name, digest, (json_t *)before) {
    if (!json_equal(digest, json_object_get(after, name)))
      list_add(names, name);
  }
  FOR_MEMBER (name, digest, after) {
    if (!json_object_get(before, name))
      list_add(names, name);
  }
  return names;
}

static void warn_of_change(BuildTree *tree, const char *name) {
  g_autofree char *shown = text_printable(name);
  if (!tree->has_warned)
    progress_say("cubisect: %s in %s changed during the run. If a probe writes it, give it a name "
                 "that ends in .log, or write it in the probe's working directory",
                 shown, tree->prefix);
  tree->has_warned = TRUE;
}

static gboolean look(BuildTree *tree) {
  g_autoptr(json_t) now = digests_below(tree->prefix);
  g_autoptr(GPtrArray) changed = changed_names(tree->files, now);
  if (!changed->len)
    return TRUE;
  g_autoptr(json_t) known = read_outputs(tree);
  g_autoptr(json_t) outputs = json_object();
  FOR_EACH (char, name, changed) {
    const char *before = json_get_text(tree->files, name);
    if (!is_log(name) && !json_object_get(known, name) && (*before || is_used_by_probes(name))) {
      warn_of_change(tree, name);
      return FALSE;
    }
    json_object_set_new(outputs, name,
                        json_pack("{ss ss}", "before", before, "after", json_get_text(now, name)));
  }
  // An output that is as it was for the moment is still an output.
  FOR_MEMBER (name, output, known) {
    if (json_object_get(now, name) && !json_object_get(outputs, name))
      json_object_set(outputs, name, output);
  }
  if (!json_equal(outputs, known))
    json_save(outputs, tree->note, NULL); // without it, the next command judges the version afresh
  return TRUE;
}

gboolean build_tree_unchanged(BuildTree *tree, gboolean thorough) {
  HOLD(&tree->lock);
  if (!files_is_dir(tree->prefix))
    return FALSE;
  const gint64 start = g_get_monotonic_time();
  tree->look_due = !thorough && start < tree->next_look;
  if (tree->look_due)
    return TRUE;
  const gboolean unchanged = look(tree);
  const gint64 cost = g_get_monotonic_time() - start;
  tree->next_look = unchanged && cost > CHEAP_LOOK_US ? start + cost * REST_PER_LOOK : 0;
  return unchanged;
}

void build_tree_free(BuildTree *tree) {
  if (!tree)
    return;
  if (tree->look_due) // to note what the last trials wrote
    look(tree);
  g_mutex_clear(&tree->lock);
  json_decref(tree->files);
  FREE_ALL(tree->prefix, tree->note, tree);
}
