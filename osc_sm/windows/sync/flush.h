// Completion inside a passive-target epoch: the small path.
#pragma once

#include "osc_sm/windows/sync/progress.h"

// Whether there is a lock, and nothing to wait for. MPI_PROC_NULL is beyond any number of ranks.
SHMWIN_INLINE bool shmwin_flush_is_small(struct shmwin_hot *hot, int rank)
{
    return SHMWIN_LIKELY((unsigned)rank <
                         atomic_load_explicit(&hot->flushable, memory_order_relaxed)) ||
           ((unsigned)rank < hot->direct_ranks &&
            shmwin_is_locked(hot, shmwin_target_of(hot, rank)));
}

// A flush completes the user's own stores too, and pairs with a peer's flush: of two ranks that
// each put, flush and get, one must see the other's put. A local one only orders earlier gets.
SHMWIN_INLINE bool shmwin_order_flush(struct shmwin_hot *hot, bool local)
{
    if (!local)
        return shmwin_fence_and_count_poll(hot);
    atomic_thread_fence(memory_order_acquire);
    return shmwin_count_poll(hot);
}

SHMWIN_INLINE int shmwin_end_flush(struct shmwin_hot *hot, bool local)
{
    return shmwin_order_flush(hot, local) ? shmwin_progress_now() : MPI_SUCCESS;
}
