// What the checker does when the preloaded libraries tell it of the program's accesses.
#pragma once

#include "osc_sm/tools/check/library/runtime.h"

extern const struct shmwin_hooks shmwin_check_hooks;
