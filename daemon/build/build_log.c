#include "build/build_log.h"

#include "base/digest.h"

#define PLAN_FILE "plan.json"

void build_command_free(BuildCommand *command) {
  if (!command)
    return;
  UNREF_LISTS(command->flags);
  FREE_ALL(command->key, command->dir, command->source, command->output, command->choice, command);
}

// Replacing a file would wait for the disk.
static gboolean save(json_t *value, const char *path, GError **error) {
  g_autoptr(json_t) json = value;
  files_remove(path);
  return json_save(json, path, error);
}

gboolean build_log_add(const char *dir, const BuildCommand *command, GError **error) {
  g_autofree char *path = g_build_filename(dir, "commands", command->key, NULL);
  return save(json_pack("{so so so so sb sb so}", "dir", json_text(command->dir), "flags",
                        json_list(command->flags), "source", json_text(command->source), "output",
                        json_text(command->output), "nvcc", command->is_nvcc, "failed",
                        command->has_failed, "choice", json_text(command->choice)),
              path, error);
}

void build_log_clear(const char *dir) {
  g_autofree char *path = g_build_filename(dir, "commands", NULL);
  files_remove(path);
}

static int by_source(gconstpointer a, gconstpointer b) {
  const BuildCommand *left = *(BuildCommand *const *)a, *right = *(BuildCommand *const *)b;
  return g_strcmp0(left->source, right->source);
}

GPtrArray *build_log_read(const char *dir) {
  GPtrArray *commands = LIST_OF(build_command_free);
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, dir, "commands/*");
  FOR_EACH (char, path, paths) {
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    const char *source = json_string_value(json_object_get(json, "source"));
    if (!json || (source && !files_is_file(source)))
      continue;
    g_ptr_array_add(commands,
                    STRUCT_NEW(BuildCommand, .key = g_path_get_basename(path),
                               .dir = g_strdup(json_get_text(json, "dir")),
                               .flags = json_get_list(json, "flags"), .source = g_strdup(source),
                               .output = g_strdup(json_get_text(json, "output")),
                               .is_nvcc = json_get_flag(json, "nvcc"),
                               .has_failed = json_get_flag(json, "failed"),
                               .choice = g_strdup(json_get_text(json, "choice"))));
  }
  g_ptr_array_sort(commands, by_source);
  return commands;
}

// The name has no ".o", which the tracer would take for a build outside the project.
char *build_log_object(const char *dir, const BuildCommand *command, const char *choice) {
  g_autofree char *digest = digest_bytes(choice, strlen(choice));
  return g_strdup_printf("%s/objects/%s-%.16s", dir, command->key, digest);
}

MixPlan *mix_plan_read(const char *dir) {
  g_autofree char *path = g_build_filename(dir, PLAN_FILE, NULL);
  g_autoptr(json_t) json = json_load_file(path, 0, NULL);
  return STRUCT_NEW(
      MixPlan, .own_view = g_strdup(json_get_text(json, "own_view")),
      .other_view = g_strdup(json_get_text(json, "other_view")),
      .by_other = json_get_list(json, "by_other"), .with_flag = json_get_list(json, "with_flag"),
      .flag = g_strdup(json_get_text(json, "flag")), .only = g_strdup(json_get_text(json, "only")),
      .copy = g_strdup(json_get_text(json, "copy")),
      .original = g_strdup(json_get_text(json, "original")));
}

gboolean mix_plan_write(const char *dir, const MixPlan *plan, GError **error) {
  g_autofree char *path = g_build_filename(dir, PLAN_FILE, NULL);
  return save(json_pack("{so so so so so so so so}", "own_view", json_text(plan->own_view),
                        "other_view", json_text(plan->other_view), "by_other",
                        json_list(plan->by_other), "with_flag", json_list(plan->with_flag), "flag",
                        json_text(plan->flag), "only", json_text(plan->only), "copy",
                        json_text(plan->copy), "original", json_text(plan->original)),
              path, error);
}

void mix_plan_free(MixPlan *plan) {
  if (!plan)
    return;
  UNREF_LISTS(plan->by_other, plan->with_flag);
  FREE_ALL(plan->own_view, plan->other_view, plan->flag, plan->only, plan->copy, plan->original,
           plan);
}

char *mix_plan_choice(const MixPlan *plan, const char *source) {
  return g_strconcat(list_has(plan->by_other, source) ? CHOICE_OTHER : CHOICE_OWN,
                     list_has(plan->with_flag, source) ? plan->flag : NULL, NULL);
}
