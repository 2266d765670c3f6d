// What the compiler wrapper is told and what it reports, through files in one directory.
#pragma once

#include "base/common.h"

// One source of one compiler command, or one command that links.
typedef struct {
  char *key;        // equal for equal commands
  char *dir;        // where it ran
  GPtrArray *flags; // with options files written out; for a compile, without inputs and the output
  char *source;     // absolute; NULL for a link
  char *output;     // absolute
  gboolean is_nvcc, has_failed;
  char *choice; // see mix_plan_choice(), as of the last time that it ran
} BuildCommand;

void build_command_free(BuildCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildCommand, build_command_free)
gboolean build_log_add(const char *dir, const BuildCommand *command, GError **error);
void build_log_clear(const char *dir);
// The BuildCommands whose sources still exist, by source.
GPtrArray *build_log_read(const char *dir);
// Where the object that a compile made under `choice` is kept. The caller frees the path.
char *build_log_object(const char *dir, const BuildCommand *command, const char *choice);

// How the next build is to be made. The build's own toolkit links it.
typedef struct {
  char *own_view, *other_view; // the two toolkits
  GPtrArray *by_other;         // the sources that the other compiles
  GPtrArray *with_flag;        // the sources that get `flag` too
  char *flag;
  char *only; // unless "", the one source of the project that is compiled (see one_file.h)
  char *copy, *original; // then, the top of the project
} MixPlan;

#define CHOICE_OWN "own"
#define CHOICE_OTHER "other"

// An empty plan if there is none.
MixPlan *mix_plan_read(const char *dir);
gboolean mix_plan_write(const char *dir, const MixPlan *plan, GError **error);
void mix_plan_free(MixPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MixPlan, mix_plan_free)
// CHOICE_OWN or CHOICE_OTHER, and then any flag. The caller frees it.
char *mix_plan_choice(const MixPlan *plan, const char *source);
