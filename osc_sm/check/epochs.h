// The order that a window's synchronisation gives, and what it completes and asserts.
#ifndef OSC_SM_CHECK_EPOCHS_H
#define OSC_SM_CHECK_EPOCHS_H

#include "osc_sm/check/watched.h"
#include "osc_sm/sync/call.h"

// Before the call, and after it if it has succeeded. They take the checker's mutex.
void shmwin_check_before_sync(struct shmwin_watched *watched, const struct shmwin_sync *sync,
                              uint32_t site);
void shmwin_check_after_sync(struct shmwin_watched *watched, const struct shmwin_sync *sync,
                             uint32_t site);

// Collective, as the window is freed.
void shmwin_check_free(struct shmwin_watched *watched);

#endif
