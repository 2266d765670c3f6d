// Questions about a list of compiler flags.
#pragma once

#include "base/common.h"

// Adds the words of `text`, split as a shell would, with nothing expanded. An error calls them
// `what`.
gboolean flags_split(GPtrArray *words, const char *text, const char *what, GError **error);

// Whether any flag is one of the space-separated `names`, alone or followed by "=".
gboolean flags_have(const GPtrArray *flags, const char *names);

// The values given to any of `names`, as "NAME VALUE" or "NAME=VALUE"; also -IVALUE.
GPtrArray *flags_values(const GPtrArray *flags, const char *names);

// Whether they make nvcc stop before it links.
gboolean flags_stop_early(const GPtrArray *flags);

// The target that they name, or NULL. The caller frees it.
char *flags_arch(const GPtrArray *flags);

// Whether the word after `flag` is its value, whatever that word looks like.
gboolean flags_wants_value(const char *flag);

// Whether a flag is itself a file to compile or link.
gboolean flags_is_input(const GPtrArray *flags, guint index);

// The flags as a list of lists: each option with its value, and each input by itself.
GPtrArray *flags_groups(const GPtrArray *flags);

// Whether a group's option is one of the space-separated `names`.
gboolean flags_group_is(const GPtrArray *group, const char *names);

// Removes each of the space-separated `names`, with its value.
void flags_remove(GPtrArray *flags, const char *names);

// The flags with the words of each options file in its place. Relative names start at `dir`.
GPtrArray *flags_expand_files(const GPtrArray *flags, const char *dir, GError **error);

// Whether a directory has a toolkit's own headers or libraries. A project's copy of CCCL is not.
gboolean flags_is_toolkit_dir(const char *dir);

#define FLAGS_PHASE                                                                                \
  "-c --compile -dc --device-c -dw --device-w -cubin --cubin -ptx --ptx "                          \
  "-fatbin --fatbin -cuda --cuda -E --preprocess -lib --lib -shared --shared -optix-ir "           \
  "--optix-ir -ltoir --ltoir"
#define FLAGS_DEBUG "-G --device-debug"
#define FLAGS_STANDARD "-std --std"
#define FLAGS_ARCH "-arch --gpu-architecture --gpu-name"
#define FLAGS_TARGETS FLAGS_ARCH " -gencode --generate-code -code --gpu-code"
#define FLAGS_INCLUDE_DIR "-I --include-path -isystem --system-include"
#define FLAGS_DIRECTORY FLAGS_INCLUDE_DIR " -L --library-path"
#define FLAGS_OUTPUT "-o --output-file -odir --output-directory -keep-dir --keep-dir"
#define FLAGS_DEPENDENCY_FILE                                                                      \
  "-M -MM -MD -MMD -MP -MT -MF --generate-dependencies --generate-nonsystem-dependencies "         \
  "--generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile "           \
  "--generate-dependency-targets --dependency-target-name --dependency-output"
#define FLAGS_LTO "-dlto --dlink-time-opt -lto --lto"
// A pattern for the spaces that look plain, or cannot be seen, and separate nothing.
#define FLAGS_ODD_SPACE "[\\x{A0}\\x{2000}-\\x{200B}\\x{202F}\\x{3000}]"
#define FLAGS_INCLUDE_FILE "-include --pre-include"
#define FLAGS_HOST_COMPILER "-ccbin --compiler-bindir"
