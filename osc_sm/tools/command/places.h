// The names of the journals' sites and windows.
#pragma once

#include "osc_sm/tools/journal/format.h"

// "file:line", or else "function (file+offset)". Equal names are the same pointer. `journal` may be
// NULL.
const char *shmwin_place_name(const struct shmwin_journal *journal, uint32_t site);

// The same for where a record's windows were created.
const char *shmwin_window_place(const struct shmwin_journal *journal, uint32_t window);
