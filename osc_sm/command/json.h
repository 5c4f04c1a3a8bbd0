// A profile for programs. docs/profiling.md has both formats.
#ifndef OSC_SM_COMMAND_JSON_H
#define OSC_SM_COMMAND_JSON_H

#include "osc_sm/command/advice.h"

#include <stdio.h>

void shmwin_write_figures(FILE *file, const struct shmwin_totals *totals,
                          const struct shmwin_advice *advice, size_t count);
void shmwin_write_trace(FILE *file, const struct shmwin_gathered *gathered);

#endif
