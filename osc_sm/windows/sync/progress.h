// Ties our waits to the host's progress engine, and that engine to our queues.
#pragma once

#include "osc_sm/runtime/host/host.h"
#include "osc_sm/windows/window/hot.h"

// With threads, this adds a callback at once, since it must stand before the host's transports.
void shmwin_progress_start(void);

// Only a process that has had a window on private memory, or a large one, pays for polling. The
// first returns 0 or -ENOMEM. The second may fail silently, since transfers also finish without
// help.
struct shmwin_board;
int shmwin_progress_start_queues(void);
void shmwin_progress_start_helping(struct shmwin_board *board);
void shmwin_progress_stop(void);

// Returns MPI_SUCCESS, so that it can be a tail call.
int shmwin_progress_now(void);

// True once in 256 calls. Threads may lose counts.
SHMWIN_INLINE bool shmwin_count_poll(struct shmwin_hot *hot)
{
    uint8_t polls = (uint8_t)(atomic_load_explicit(&hot->polls, memory_order_relaxed) - 1);
    atomic_store_explicit(&hot->polls, polls, memory_order_relaxed);
    return SHMWIN_UNLIKELY(polls == 0);
}

// The same, and a full fence too: the atomic decrement serves as both.
SHMWIN_INLINE bool shmwin_fence_and_count_poll(struct shmwin_hot *hot)
{
    bool is_due = atomic_fetch_sub(&hot->polls, 1) == 1;
    shmwin_fence_after_update();
    return SHMWIN_UNLIKELY(is_due);
}

// Calls that never block end with this, so that a loop of them keeps MPI's progress going.
SHMWIN_INLINE int shmwin_progress_sometimes(struct shmwin_hot *hot)
{
    return shmwin_count_poll(hot) ? shmwin_progress_now() : MPI_SUCCESS;
}
