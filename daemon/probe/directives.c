#include "probe/directives.h"

#include "model/trial.h"
#include "probe/command_line.h"
#include "probe/directive_lines.h"
#include "probe/flags.h"

enum { USUAL_PERCENT = 10, MOST_TRIALS = 100000, MOST_SECONDS = 7 * 24 * 3600 };

static const char *const key_names[] = {"title",
                                        "link",
                                        "compiler",
                                        "flags",
                                        "variant",
                                        "stage",
                                        "launch",
                                        "requires",
                                        "symptom",
                                        "control",
                                        "limit",
                                        "timeout",
                                        "trials",
                                        "uses",
                                        "args",
                                        "env",
                                        "must-not-compile",
                                        "replay",
                                        "slower",
                                        "metric",
                                        "better",
                                        "tags",
                                        "workaround",
                                        "project",
                                        "build",
                                        "shell-environment",
                                        NULL};

static gboolean repeatable(Key key) {
  return key == KEY_FLAGS || key == KEY_VARIANT || key == KEY_REQUIRES || key == KEY_LIMIT ||
         key == KEY_USES || key == KEY_TAGS || key == KEY_ARGS || key == KEY_ENV;
}

static int choose(const char *what, const char *word, const char *const *names, GError **error) {
  const int index = text_index(word, names);
  if (index < 0) {
    g_autofree char *suggestion = text_suggest(word, names);
    error_set(error, "unknown %s '%s'; %s", what, word, suggestion);
  }
  return index;
}

// The items of a value, in lower case, with any spaces around a comparison closed up.
static GPtrArray *items_of(const char *value, const char *separators) {
  g_autofree char *lower = g_ascii_strdown(value, -1);
  g_autofree char *tight =
      g_regex_replace(text_regex("\\s*([<>!=]=?)\\s*"), lower, -1, 0, "\\1", 0, NULL);
  return list_split(tight, separators);
}

static gboolean read_count(const char *what, const char *text, guint least, guint most,
                           guint *count, GError **error) {
  guint64 value = 0;
  if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
    return error_set(error, "%s must be a whole number from %u to %u, not '%s'", what, least, most,
                     text);
  *count = (guint)value;
  return TRUE;
}

static gboolean read_extent(const char *what, const char *text, guint extent[3], GError **error) {
  g_autoptr(GPtrArray) sizes = list_split(text, "x,");
  if (!sizes->len || sizes->len > 3)
    return error_set(error, "write %s as N, NxN or NxNxN", what);
  for (guint i = 0; i < sizes->len; i++)
    if (!read_count(what, sizes->pdata[i], 1, G_MAXINT, &extent[i], error))
      return FALSE;
  return TRUE;
}

static gboolean read_launch(Probe *probe, const char *value, GError **error) {
  enum { GRID, BLOCK, SHARED };
  static const char *const names[] = {"grid", "block", "shared", NULL};
  g_autoptr(GPtrArray) items = items_of(value, " \t");
  FOR_EACH (char, item, items) {
    g_auto(GStrv) parts = g_strsplit(item, "=", 2);
    if (!parts[1])
      return error_set(error, "cannot read '%s'; write it like grid=2 block=128 shared=4096", item);
    const int which = choose("launch setting", parts[0], names, error);
    if (which < 0)
      return FALSE;
    guint *extent = which == GRID ? probe->shape.grid : probe->shape.block;
    if (which == SHARED ? !read_count("shared", parts[1], 0, G_MAXINT, &probe->shape.shared, error)
                        : !read_extent(parts[0], parts[1], extent, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean read_requires(Probe *probe, const char *value, GError **error) {
  g_autoptr(GPtrArray) items = items_of(value, " \t,");
  FOR_EACH (char, item, items) {
    Requirement *requirement = requirement_parse(item);
    if (requirement)
      g_ptr_array_add(probe->requirements, requirement);
    const gboolean is_gpu = !strcmp(item, "gpu");
    probe->requires_gpu |= is_gpu;
    const gboolean is_sm = requirement && !strcmp(requirement->subject, "sm");
    if (!(requirement || is_gpu) || (is_sm && !text_matches("^\\d{2,3}$", requirement->bound)))
      return error_set(error, "cannot read '%s'; write it like sm>=90 toolkit>=11.8 gpu", item);
  }
  return TRUE;
}

static gboolean read_limits(Probe *probe, const char *value, GError **error) {
  static const char form[] = "^([a-z-]+)<=(\\d+(?:\\.\\d*)?|\\.\\d+)$";
  g_autoptr(GPtrArray) items = items_of(value, " \t,");
  FOR_EACH (char, item, items) {
    g_autofree char *name = text_capture(form, item, 1);
    g_autofree char *most = text_capture(form, item, 2);
    if (!name)
      return error_set(error, "cannot read '%s'; write it like registers<=16", item);
    const int limit = choose("limit", name, limit_names, error);
    if (limit < 0)
      return FALSE;
    probe->limits[limit] = g_ascii_strtod(most, NULL);
  }
  return TRUE;
}

static gboolean read_flags(Probe *probe, GPtrArray *flags, const char *value, GError **error) {
  g_autoptr(GPtrArray) words = list_new();
  return flags_split(words, value, "flags", error) && command_line_read(probe, flags, words, error);
}

static gboolean read_variant(Probe *probe, const char *value, GError **error) {
  g_autofree char *name = text_capture("^(\\w[\\w.+-]*)(\\s|$)", value, 1);
  if (!name)
    return error_set(error, "a variant starts with its name, as in 'probe.variant: debug -G'");
  FOR_EACH (Variant, other, probe->variants)
    if (!strcmp(other->name, name))
      return error_set(error, "there is already a variant '%s'; rename one", name);
  return read_flags(probe, probe_add_variant(probe, name)->flags, value + strlen(name), error);
}

static gboolean read_timeout(Probe *probe, const char *value, GError **error) {
  g_autofree char *number = text_capture("(?i)^(\\d+(?:\\.\\d*)?|\\.\\d+) ?s?$", value, 1);
  probe->timeout = number ? g_ascii_strtod(number, NULL) : 0;
  return (probe->timeout > 0 && probe->timeout <= MOST_SECONDS) ||
         error_set(error, "the timeout must be a number of seconds, up to a week, not '%s'", value);
}

// People quote a pattern as they would in a shell, so quotes around the whole of it are removed.
static gboolean read_pattern(char **member, const char *what, const char *typed, GError **error) {
  g_autoptr(GError) cause = NULL;
  if (!g_utf8_validate(typed, -1, NULL))
    return error_set(error, "the %s is not UTF-8", what);
  g_autofree char *pattern = g_strdup(typed);
  text_edit(&pattern,
            "\\A(?|\"([^\"]+)\"|'([^']+)'|`([^`]+)`|\\x{201C}([^\\x{201D}]+)\\x{201D})\\z", "\\1");
  text_edit(&pattern, "\\x{A0}", "\\\\h");
  g_autoptr(GRegex) regex = symptom_compile(pattern, &cause);
  if (cause)
    return error_set(error,
                     "the %s is not a regular expression (%s); put \\ before any of "
                     "()[]*+? that is meant literally",
                     what, cause->message);
  if (!regex || g_regex_match(regex, "", 0, NULL))
    return error_set(error, "the %s matches even empty output; make it more specific", what);
  trial_set_text(member, pattern);
  return TRUE;
}

gboolean directives_set_symptom(Probe *probe, const char *pattern, GError **error) {
  return read_pattern(&probe->symptom, "symptom", pattern, error);
}

gboolean directives_set_slowdown(Probe *probe, Key key, const char *value, GError **error) {
  SlowdownRule *rule = &probe->slowdown;
  if (key == KEY_BETTER) {
    const int index = choose("direction", value, (const char *[]){"lower", "higher", NULL}, error);
    rule->better = index ? BETTER_HIGHER : BETTER_LOWER;
    return index >= 0;
  }
  if (key == KEY_METRIC) {
    rule->percent = rule->percent > 0 ? rule->percent : USUAL_PERCENT;
    return read_pattern(&rule->metric, "metric", value, error);
  }
  g_autofree char *number = g_str_is_ascii(value)
                                ? text_capture("\\A\\s*(\\d{1,6}(?:\\.\\d*)?) ?%?\\s*\\z", value, 1)
                                : NULL;
  rule->percent = number ? g_ascii_strtod(number, NULL) : 0;
  return rule->percent > 0 ||
         error_set(error, "slower takes a percentage above 0, such as 10, not '%s'", value);
}

static gboolean read_must_not_compile(Probe *probe, const char *value, GError **error) {
  probe->must_not_compile = probe->compile_only = TRUE;
  return text_matches("(?i)^(true|yes)?$", value) ||
         read_pattern(&probe->diagnostic, "diagnostic", value, error);
}

gboolean directives_add_args(Probe *probe, const char *text, GError **error) {
  g_autofree char *plain = g_utf8_make_valid(text, -1);
  text_edit(&plain, FLAGS_ODD_SPACE, " ");
  return flags_split(probe->args, plain, "arguments", error);
}

static gboolean read_env(Probe *probe, const char *value, GError **error) {
  g_autoptr(GPtrArray) settings = list_new();
  if (!flags_split(settings, value, "variables", error))
    return FALSE;
  FOR_EACH (char, setting, settings)
    if (strcmp(setting, "export") != 0 && !probe_set_env(probe, setting, error))
      return FALSE;
  return TRUE;
}

static gboolean read_uses(Probe *probe, const char *value, GError **error) {
  g_autoptr(GPtrArray) axes = items_of(value, " \t,");
  FOR_EACH (char, axis, axes) {
    if (!text_matches("^[a-z0-9][a-z0-9._-]*$", axis))
      return error_set(error, "'%s' cannot name an axis; list names such as 'toolkit cccl'", axis);
    list_add_once(probe->uses, axis);
  }
  return TRUE;
}

static gboolean read_tags(Probe *probe, const char *value, GError **error) {
  g_autoptr(GPtrArray) tags = items_of(value, " \t,");
  FOR_EACH (char, tag, tags) {
    if (!text_matches("^[a-z0-9][a-z0-9._+-]*$", tag))
      return error_set(error, "'%s' cannot be a tag; list words such as 'solver quick'", tag);
    list_add_once(probe->tags, tag);
  }
  return TRUE;
}

static gboolean read_compiler(Probe *probe, const char *value, GError **error) {
  static const char *const compilers[] = {"nvrtc", "nvcc", "ptxas", "jit", NULL};
  const int index = choose("compiler", value, compilers, error);
  probe->compiler = index < 0 ? COMPILER_NONE : (Compiler)index;
  return index >= 0;
}

static gboolean read_stage(Probe *probe, const char *value, GError **error) {
  const int stage = choose("stage", value, stage_names, error);
  probe->compile_only = stage == STAGE_COMPILE;
  probe->wants_run = stage == STAGE_RUN;
  return stage >= 0;
}

static gboolean read_value(Probe *probe, Key key, const char *value, GError **error) {
  static gboolean (*const readers[KEYS])(Probe *, const char *, GError **) = {
      [KEY_COMPILER] = read_compiler,
      [KEY_TAGS] = read_tags,
      [KEY_STAGE] = read_stage,
      [KEY_VARIANT] = read_variant,
      [KEY_LAUNCH] = read_launch,
      [KEY_REQUIRES] = read_requires,
      [KEY_SYMPTOM] = directives_set_symptom,
      [KEY_LIMIT] = read_limits,
      [KEY_TIMEOUT] = read_timeout,
      [KEY_USES] = read_uses,
      [KEY_ARGS] = directives_add_args,
      [KEY_ENV] = read_env,
      [KEY_MUST_NOT_COMPILE] = read_must_not_compile};
  char **texts[KEYS] = {[KEY_TITLE] = &probe->title,   [KEY_WORKAROUND] = &probe->workaround,
                        [KEY_LINK] = &probe->link,     [KEY_CONTROL] = &probe->control,
                        [KEY_REPLAY] = &probe->replay, [KEY_PROJECT] = &probe->project_dir,
                        [KEY_BUILD] = &probe->build};
  if (key == KEY_FLAGS)
    return read_flags(probe, probe->flags, value, error);
  if (key == KEY_SHELL_ENVIRONMENT)
    return (probe->in_shell = !g_ascii_strcasecmp(value, "yes")) ||
           error_set(error, "write yes, or remove the line");
  if (key >= KEY_SLOWER && key <= KEY_BETTER)
    return directives_set_slowdown(probe, key, value, error);
  if (key == KEY_TRIALS)
    return read_count("trials", value, 1, MOST_TRIALS, &probe->trials, error);
  if (texts[key])
    trial_set_text(texts[key], value);
  return texts[key] || readers[key](probe, value, error);
}

static gboolean read_line(Probe *probe, const DirectiveLine *line, int lines[KEYS],
                          GError **error) {
  const char *word = line->word;
  const int key = choose("directive", word, key_names, error);
  if (key < 0)
    return FALSE;
  const gboolean needs_value = key != KEY_MUST_NOT_COMPILE;
  if (!line->colon && (needs_value || *line->value))
    return error_set(error, "put a colon after probe.%s", word);
  if (!*line->value && needs_value)
    return key == KEY_FLAGS || key == KEY_TITLE || key == KEY_LINK ||
           error_set(error, "probe.%s has no value; give one or remove the line", word);
  if (lines[key] && !repeatable((Key)key))
    return error_set(error, "probe.%s is already given on line %d; keep one", word, lines[key]);
  if (key == KEY_ARGS && !lines[key]) // in place of those of a pasted command line
    g_ptr_array_set_size(probe->args, 0);
  lines[key] = line->number;
  return read_value(probe, (Key)key, line->value, error);
}

gboolean directives_read(Probe *probe, int lines[KEYS], int *line, GError **error) {
  g_autoptr(GPtrArray) found = directive_lines_find(probe, key_names, NULL);
  FOR_EACH (DirectiveLine, each, found) {
    *line = each->number;
    if (!read_line(probe, each, lines, error))
      return FALSE;
  }
  return TRUE;
}

static void add_line(GString *header, Key key, const char *value) {
  g_autofree char *one_line = g_strdup(value);
  text_edit(&one_line, "\\\\?\\n", " ");
  g_string_append_printf(header, "// probe.%s: %s\n", key_names[key], one_line);
}

void directives_add_words(GString *header, Key key, const GPtrArray *words) {
  g_autofree char *line = list_quote(words);
  if (words->len)
    add_line(header, key, line);
}

char *directives_lift(const Probe *probe, const Overrides *overrides, guint left_out, char **code) {
  GString *header = g_string_new("");
  const char *const replacing[KEYS] = {[KEY_SYMPTOM] = overrides->symptom,
                                       [KEY_ARGS] = overrides->args,
                                       [KEY_SLOWER] = overrides->slower,
                                       [KEY_METRIC] = overrides->metric,
                                       [KEY_BETTER] = overrides->better};
  g_autoptr(GPtrArray) found = directive_lines_find(probe, key_names, code);
  FOR_EACH (DirectiveLine, each, found) {
    const int key = text_index(each->word, key_names);
    if (key >= 0 && !replacing[key] && !(left_out & 1U << key))
      add_line(header, (Key)key, each->value);
  }
  if (overrides->flags && !(left_out & 1U << KEY_FLAGS))
    add_line(header, KEY_FLAGS, overrides->flags);
  for (Key key = 0; key < KEYS; key++)
    if (replacing[key] && *replacing[key] && !(left_out & 1U << key))
      add_line(header, key, replacing[key]);
  for (char **setting = overrides->env; setting && *setting; setting++) {
    g_autofree char *quoted = g_shell_quote(*setting);
    add_line(header, KEY_ENV, quoted);
  }
  return g_string_free(header, FALSE);
}
