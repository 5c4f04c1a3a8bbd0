// What the synchronisation calls share.
#pragma once

#include "osc_sm/windows/route/route.h"
#include "osc_sm/windows/window/refusal.h"

// Sets the epoch from what is open, which may be several things if the program bends the rules. The
// caller holds the window's mutex.
void shmwin_derive_epoch(struct shmwin_window *window);

// As shmwin_break_rule, for a call after which more than one epoch would be open.
int shmwin_overlap_epochs(struct shmwin_window *window, const char *call, enum shmwin_rule rule,
                          int rank);

// For fence and free. Only a fence may close a fence's epoch.
SHMWIN_INLINE bool shmwin_is_between_epochs(const struct shmwin_window *window, bool closes_fence)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(&window->hot);
    return !window->posted &&
           (epoch <= SHMWIN_EPOCH_AFTER_FENCE || (closes_fence && epoch == SHMWIN_EPOCH_FENCE));
}

// Completes the operations of an open fence epoch. A program that opens another kind of epoch
// inside it may never call the closing fence.
SHMWIN_INLINE void shmwin_complete_fence_epoch(struct shmwin_window *window)
{
    if (SHMWIN_UNLIKELY(shmwin_epoch_of(&window->hot) == SHMWIN_EPOCH_FENCE))
        shmwin_complete_all(window, false);
}
