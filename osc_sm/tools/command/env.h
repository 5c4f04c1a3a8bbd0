// "shmwin env": the settings of "shmwin run", for a shell or as a module file.
#pragma once

#include "osc_sm/tools/command/installation.h"

struct shmwin_syntax;

// NULL unless `name` is "sh", "csh" or "module".
const struct shmwin_syntax *shmwin_syntax_named(const char *name);

// Returns the exit status.
int shmwin_env(const struct shmwin_syntax *syntax, const struct shmwin_installation *installation);
