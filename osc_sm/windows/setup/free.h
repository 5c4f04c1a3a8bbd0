// MPI_Win_free, and the clean-up after a creation that failed.
#pragma once

#include "osc_sm/windows/window/window.h"

SHMWIN_SLOT_TYPE(free) shmwin_free;

// Local, for a window in any state of creation.
void shmwin_discard(struct shmwin_window *window);
