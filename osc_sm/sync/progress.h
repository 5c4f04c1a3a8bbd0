// Ties our waits to the host's progress engine, and that engine to our queues.
#ifndef SHMWIN_PROGRESS_H
#define SHMWIN_PROGRESS_H

#include "osc_sm/window/window.h"

void shmwin_progress_start(void);

// Only a process that has had a window on private memory pays for polling. Returns 0 or -ENOMEM.
int shmwin_progress_start_queues(void);
void shmwin_progress_stop_queues(void);

// Returns MPI_SUCCESS, so that it can be a tail call.
int shmwin_progress_now(void);

// Calls that never block end with this, so that a loop of them keeps MPI's progress going.
SHMWIN_INLINE int shmwin_progress_sometimes(struct shmwin_window *window)
{
    // Once in 256 calls. Threads may lose counts.
    uint8_t polls = (uint8_t)(atomic_load_explicit(&window->polls, memory_order_relaxed) - 1);
    atomic_store_explicit(&window->polls, polls, memory_order_relaxed);
    return SHMWIN_UNLIKELY(polls == 0) ? shmwin_progress_now() : MPI_SUCCESS;
}

// The same after a full fence, which the count can supply.
SHMWIN_INLINE int shmwin_fence_and_progress_sometimes(struct shmwin_window *window)
{
    bool is_due = atomic_fetch_sub(&window->polls, 1) == 1;
    shmwin_fence_after_update();
    return SHMWIN_UNLIKELY(is_due) ? shmwin_progress_now() : MPI_SUCCESS;
}

#endif
