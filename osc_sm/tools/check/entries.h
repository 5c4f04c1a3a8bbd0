// What the calls of calls.h do while a job is being checked.
#pragma once

#include "osc_sm/windows/preload/link.h"

const struct shmwin_link *shmwin_check_link(bool is_wide);
