// "shmwin env": the settings of "shmwin run", for a shell or as a module file.
#pragma once

#include "osc_sm/tools/command/installation.h"

struct shmwin_shell;

// NULL unless `name` is "sh", "csh" or "module".
const struct shmwin_shell *shmwin_shell_named(const char *name);

// Returns the exit status.
int shmwin_env(const struct shmwin_shell *syntax, const struct shmwin_installation *installation);
