// The files of "shmwin check --suppress": shell patterns for call sites, one on each line.
#pragma once

#include "osc_sm/tools/command/call_sites.h"

// Ends the command if the file cannot be read.
void shmwin_suppressions_read(const char *path);

// Whether a pattern matches any of the frames.
bool shmwin_is_suppressed(const struct shmwin_stack *stack);

// Names each pattern that has matched nothing.
void shmwin_suppressions_show_unused(void);
