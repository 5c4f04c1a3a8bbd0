// The order that a window's synchronisation gives, and what it completes and asserts.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"
#include "osc_sm/windows/sync/call.h"

// Before the call, and after it if it has succeeded. They take the checker's mutex.
void shmwin_check_before_sync(struct shmwin_watched *watched, const struct shmwin_sync *sync,
                              uint32_t site);
void shmwin_check_after_sync(struct shmwin_watched *watched, const struct shmwin_sync *sync,
                             uint32_t site);

// Collective, as the window is freed.
void shmwin_check_free(struct shmwin_watched *watched);
