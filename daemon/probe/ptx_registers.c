#include "probe/ptx_registers.h"

#include "probe/code.h"

#define REGISTER "(%?[A-Za-z_$][\\w$]*)"
// Their first operand is read.
#define WRITES_NOTHING                                                                             \
  "^(st|red|bra|brx|bar(rier)?(?!\\S*\\.red)|ret|exit|trap|prefetch\\w*|cp|nanosleep|membar|"      \
  "fence|"                                                                                         \
  "sust|sured|stmatrix|setmaxnreg|call(?!\\S*\\s*\\())\\b"

typedef struct {
  GPtrArray *reads, *writes;
  char *target; // of a branch, or NULL
  gboolean goes_on;
} Instruction;

typedef struct {
  GPtrArray *instructions;
  GHashTable *labels;   // -> the index of the instruction after it, plus 1
  GHashTable *declared; // a register, or the start of the names of a range of them
} PtxFunction;

static void instruction_free(Instruction *instruction) {
  UNREF_LISTS(instruction->reads, instruction->writes);
  FREE_ALL(instruction->target, instruction);
}

static void add_registers(GPtrArray *into, const PtxFunction *function, const char *operands) {
  g_autoptr(GPtrArray) names = text_capture_all("(?<![\\w.])" REGISTER, operands);
  FOR_EACH (char, name, names) {
    g_autofree char *stem = text_capture("^(.*?)\\d*$", name, 1);
    if (g_hash_table_contains(function->declared, name) ||
        (strcmp(stem, name) != 0 && g_hash_table_contains(function->declared, stem)))
      list_add(into, name);
  }
}

static void add_instruction(PtxFunction *function, const char *text) {
  g_autofree char *guard = text_capture("\\A@!?(\\S+)", text, 1);
  g_autofree char *rest = text_capture("(?s)\\A(?:@\\S+\\s+)?(.*)", text, 1);
  g_autofree char *operands = text_capture("(?s)\\A\\S*\\s*(.*)", rest, 1);
  g_autofree char *first = text_matches(WRITES_NOTHING, rest)
                               ? NULL
                               : text_capture("\\A(\\{[^}]*|\\([^)]*|[^,\\[]*)", operands, 1);
  Instruction *instruction = STRUCT_NEW(Instruction, list_new(), list_new(),
                                        text_capture("\\Abra\\S*\\s+([\\w$]+)", rest, 1),
                                        guard || !text_matches("\\A(bra|ret|exit|trap)\\b", rest));
  add_registers(instruction->reads, function, guard ? guard : "");
  add_registers(instruction->reads, function, operands + (first ? strlen(first) : 0));
  if (first && !guard)
    add_registers(instruction->writes, function, first);
  g_ptr_array_add(function->instructions, instruction);
}

static void add_statement(PtxFunction *function, const char *statement) {
  const char *at = statement;
  for (;;) {
    at += strspn(at, " \t\n{}");
    g_autofree char *label = text_capture("\\A([\\w$]+):(?!:)", at, 1);
    if (!label)
      break;
    at += strlen(label) + 1;
    g_hash_table_insert(function->labels, g_steal_pointer(&label),
                        GUINT_TO_POINTER(function->instructions->len + 1));
  }
  g_autoptr(GPtrArray) names =
      g_str_has_prefix(at, ".reg") ? text_capture_all("[\\s,]" REGISTER, at) : list_new();
  FOR_EACH (char, name, names)
    g_hash_table_add(function->declared, g_strdup(name));
  if (*at && *at != '.')
    add_instruction(function, at);
}

static gboolean is_read_undefined(const PtxFunction *function, const char *name) {
  const guint count = function->instructions->len;
  g_autofree gboolean *is_seen = g_new0(gboolean, count + 1);
  g_autoptr(GArray) starts = g_array_new(FALSE, TRUE, sizeof(guint));
  g_array_set_size(starts, 1);
  for (guint i = 0; i < starts->len; i++) {
    for (guint at = g_array_index(starts, guint, i); at < count && !is_seen[at]; at++) {
      const Instruction *instruction = function->instructions->pdata[at];
      is_seen[at] = TRUE;
      if (list_has(instruction->reads, name))
        return TRUE;
      const guint label =
          instruction->target
              ? GPOINTER_TO_UINT(g_hash_table_lookup(function->labels, instruction->target))
              : 0;
      if (label)
        g_array_append_vals(starts, &(guint){label - 1}, 1);
      if (!instruction->goes_on || list_has(instruction->writes, name))
        break;
    }
  }
  return FALSE;
}

static void check_function(GPtrArray *undefined, const char *name, const char *body) {
  g_autoptr(GPtrArray) instructions = LIST_OF(instruction_free);
  g_autoptr(GHashTable) labels = TABLE_OF(NULL);
  g_autoptr(GHashTable) declared = TABLE_OF(NULL);
  PtxFunction function = {instructions, labels, declared};
  g_autoptr(GPtrArray) statements = list_split(body, ";");
  FOR_EACH (char, statement, statements)
    add_statement(&function, statement);
  g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH (Instruction, instruction, instructions)
    FOR_EACH (char, read, instruction->reads)
      if (g_hash_table_add(checked, read) && is_read_undefined(&function, read))
        list_addf(undefined, "%s %s", name, read);
}

GPtrArray *ptx_registers_undefined(const char *ptx) {
  GPtrArray *undefined = list_new();
  g_autofree char *code = code_bare(ptx);
  text_edit(&code, "^\\h*\\.(loc|file)\\h.*", "");
  // The name and the body of each function follow one another.
  g_auto(GStrv) parts = g_regex_split(
      text_regex("\\.(?:entry|func)\\s*(?:\\([^)]*\\)\\s*)?([\\w$]+)[^{;]*\\{"), code, 0);
  for (guint i = 1; parts[i - 1] && parts[i] && parts[i + 1]; i += 2)
    check_function(undefined, parts[i], parts[i + 1]);
  return undefined;
}
