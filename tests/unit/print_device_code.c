// Usage: print-device-code FILE SM. Prints what isolate/device_code.h reads in the file, as JSON.
#include "isolate/device_code.h"
#include "replay/recording.h"

#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  g_autoptr(DeviceCode) code = device_code_read(argv[1], (int)g_ascii_strtoll(argv[2], NULL, 10));
  g_autoptr(GPtrArray) kernels = LIST_OF(free);
  g_autoptr(GList) names = g_hash_table_get_keys(code->kernels);
  for (const GList *name = names; name; name = name->next)
    g_ptr_array_add(kernels, recording_plain_name(name->data));
  g_autoptr(json_t) json = json_pack("{so so sb sb}", "kernels", json_list(kernels), "variables",
                                     json_list(code->variables), "pointers", code->has_pointers,
                                     "ptx", code->ptx != NULL);
  return json_dumpf(json, stdout, 0);
}
