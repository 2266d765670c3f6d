#include "cli/trying.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/style.h"
#include "execute/pack.h"

static gboolean read_arch(Trying *trying, GError **error) {
  g_autofree char *lower = g_ascii_strdown(trying->arch, -1);
  g_autofree char *number =
      g_str_is_ascii(lower) ? text_capture("^(?:sm_?)?(\\d{2,3}[af]?)$", lower, 1) : NULL;
  trying->sweep.plan.arch = number ? g_strconcat("sm_", number, NULL) : NULL;
  return number || error_set(error, "--arch takes a target such as sm_90, not '%s'", trying->arch);
}

Bench *trying_open(const Cli *cli, Trying *trying, GError **error) {
  const char *pack = trying->sweep.pack;
  trying->sweep.plan.packing = pack != NULL;
  const gboolean valid = (trying->jobs >= 0 || error_set(error, "--jobs takes a number above 0")) &&
                         (!pack || pack_check_path(pack, error)) &&
                         (!trying->arch || read_arch(trying, error));
  return valid ? bench_open(cli->home, (guint)trying->jobs, pack || trying->here, error) : NULL;
}

void trying_print_pack(const Trying *trying, guint cells) {
  g_autofree char *name = g_path_get_basename(trying->sweep.pack);
  g_autofree char *quoted = g_shell_quote(name);
  const char *shown = g_str_is_ascii(name) && text_matches("^[\\w.-]+$", name) ? name : quoted;
  style_line(INK_PLAIN, "Packed %u cells into %s.", cells, trying->sweep.pack);
  style_line(INK_PLAIN, "On the GPU machine:  sh %s", shown);
  style_line(INK_PLAIN, "Then back here:      cubisect import %s.results", shown);
}
