// The causes that a profile shows, each with a remedy. One that costs little is left out.
#pragma once

#include "osc_sm/tools/command/cause.h"

enum { SHMWIN_MOST_ADVICE = 64 };

// Returns how many there are, the costliest first.
size_t shmwin_advise(const struct shmwin_totals *totals,
                     struct shmwin_advice advice[SHMWIN_MOST_ADVICE]);
