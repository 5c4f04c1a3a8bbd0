// Leads the large operations of the direct and queued routes to shmem/large/.
#pragma once

#include "osc_sm/windows/route/operation.h"

// Each does the whole operation, or nothing and returns false. The second takes only puts and gets.
bool shmwin_try_large_direct(const struct shmwin_operation *operation);
bool shmwin_try_large_queued(const struct shmwin_operation *operation);

// For a window that has its targets. True if this rank is to watch its board.
bool shmwin_large_admit(struct shmwin_window *window);
