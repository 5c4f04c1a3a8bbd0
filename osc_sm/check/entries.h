// What the calls of calls.h do while a job is being checked.
#ifndef OSC_SM_CHECK_ENTRIES_H
#define OSC_SM_CHECK_ENTRIES_H

#include "osc_sm/preload/link.h"

const struct shmwin_link *shmwin_check_link(bool is_wide);

#endif
