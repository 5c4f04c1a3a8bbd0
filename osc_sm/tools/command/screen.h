// Prints a profile as one screen of text, on stderr.
#pragma once

#include "osc_sm/tools/command/advice.h"

void shmwin_show_profile(const struct shmwin_totals *totals, const struct shmwin_advice *advice,
                         size_t count);
