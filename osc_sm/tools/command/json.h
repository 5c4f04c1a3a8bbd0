// Writes a profile as JSON. docs/profiling.md describes both formats.
#pragma once

#include "osc_sm/tools/command/advice.h"

#include <stdio.h>

void shmwin_write_figures(FILE *file, const struct shmwin_totals *totals,
                          const struct shmwin_advice *advice, size_t count);
void shmwin_write_trace(FILE *file, const struct shmwin_gathered *gathered);
