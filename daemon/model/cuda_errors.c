#include "model/cuda_errors.h"

// "CUDA error 700" or "cuda error code: 700", but not the size of a numerical error.
#define BY_NUMBER                                                                                  \
  "(?i:cuda[ _]?(?:runtime |driver )?err(?:or)?(?: at \\S+:\\d+)?(?: code| number)?)[ "            \
  ":=#(]+([1-9]\\d{0,2})(?!\\.\\d)"

typedef struct {
  int code;
  ErrorCause cause;
  const char *runtime_name, *driver_name, *text;
} CudaError;

static const CudaError errors[] = {
#define CUDA_ERROR(code, cause, runtime, driver, text)                                             \
  {code, CAUSE_##cause, "cudaError" runtime, "CUDA_ERROR_" driver, text},
#include "model/cuda_errors.def"
#undef CUDA_ERROR
};

static const CudaError *by_code(int code) {
  for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
    if (errors[i].code == code)
      return &errors[i];
  return NULL;
}

ErrorCause cuda_error_cause(int code) { return by_code(code) ? by_code(code)->cause : CAUSE_CODE; }

static gboolean is_among(int code, const int *codes) {
  while (*codes && *codes != code)
    codes++;
  return *codes != 0;
}

gboolean cuda_error_is_fault(int code) {
  return is_among(code, (const int[]){98, 200, 209, 218, 226, 700, 701, 702, 710, 714, 715, 716,
                                      717, 718, 719, 721, 0});
}

gboolean cuda_error_is_routine(int code) { return is_among(code, (const int[]){600, 704, 0}); }

gboolean cuda_error_has_everyday_text(int code) {
  return is_among(code,
                  (const int[]){1, 2, 3, 103, 207, 208, 210, 211, 301, 800, 801, 802, 909, 999, 0});
}

char *cuda_error_describe(int code) {
  const CudaError *error = by_code(code);
  if (!error)
    return g_strdup_printf("CUDA error %d", code);
  return g_strdup_printf("CUDA error %d: %s (%s, %s)", code, error->text, error->driver_name,
                         error->runtime_name);
}

static int longer_first(gconstpointer a, gconstpointer b) {
  return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

static gpointer compile_regex(G_GNUC_UNUSED gpointer unused) {
  g_autoptr(GPtrArray) choices = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
    g_ptr_array_add(choices, g_regex_escape_string(errors[i].text, -1));
  g_ptr_array_sort(choices, longer_first); // one text may start with another
  g_autofree char *texts = list_join(choices, "|");
  g_autofree char *pattern = g_strdup_printf(
      "\\b(?:cudaError[A-Z]\\w+|CUDA_ERROR_[A-Z_0-9]+|%s|%s)(?!\\w)", texts, BY_NUMBER);
  return g_regex_new(pattern, G_REGEX_OPTIMIZE, 0, NULL);
}

const GRegex *cuda_error_regex(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, compile_regex, NULL);
}

int cuda_error_find(const char *text) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(cuda_error_regex(), text, 0, &match))
    return 0;
  g_autofree char *number = g_match_info_fetch(match, 1);
  if (number && *number)
    return (int)g_ascii_strtoll(number, NULL, 10);
  g_autofree char *found = g_match_info_fetch(match, 0);
  for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
    if (!strcmp(found, errors[i].text) || !strcmp(found, errors[i].runtime_name) ||
        !strcmp(found, errors[i].driver_name))
      return errors[i].code;
  return -1;
}
