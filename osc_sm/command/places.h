// The names of the journals' sites and windows.
#ifndef OSC_SM_COMMAND_PLACES_H
#define OSC_SM_COMMAND_PLACES_H

#include "osc_sm/journal/format.h"

// "file:line", or else "function (file+offset)". Equal names are the same pointer. `journal` may be
// NULL.
const char *shmwin_place_name(const struct shmwin_journal *journal, uint32_t site);

// The same for where a record's windows were created.
const char *shmwin_window_place(const struct shmwin_journal *journal, uint32_t window);

#endif
