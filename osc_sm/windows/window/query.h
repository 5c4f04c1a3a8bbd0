// Where the ranks' memory is, for a program that loads and stores.
#pragma once

#include "osc_sm/windows/window/window.h"

// Stores a rank's base as MPI does, through a pointer of no particular type.
void shmwin_window_tell_base(const struct shmwin_window *window, int rank, void *baseptr);

SHMWIN_SLOT_TYPE(win_shared_query) shmwin_shared_query;
