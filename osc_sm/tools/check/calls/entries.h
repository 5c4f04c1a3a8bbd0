// Offers the wrappers to the preloaded libraries.
#pragma once

#include "osc_sm/windows/preload/link.h"

const struct shmwin_link *shmwin_check_link(bool is_wide);
