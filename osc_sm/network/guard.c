#include "osc_sm/network/guard.h"

// A get that is complete proves the lock. Where it cannot be made, no access is within range.
static bool await_lock(struct shmwin_spanning *spanning, int near, uintptr_t address)
{
    const struct shmwin_window *local = spanning->local;
    struct shmwin_neighbour *neighbour = &spanning->neighbours[near];
    struct shmwin_region region;
    char byte;
    if (local->regions ? !shmwin_regions_find(local->exposures[near].table, address, &region)
                       : !local->parts[near].bytes)
        return shmwin_window_checks(local);
    if (SHMWIN_INNER(spanning, get)(&byte, 1, MPI_BYTE, neighbour->rank,
                                    local->regions ? (ptrdiff_t)address : 0, 1, MPI_BYTE,
                                    spanning->inner) != MPI_SUCCESS ||
        SHMWIN_INNER(spanning, flush)(neighbour->rank, spanning->inner) != MPI_SUCCESS)
        return false;
    neighbour->access = SHMWIN_NEAR_OPEN;
    return true;
}

void shmwin_guard_await_post(struct shmwin_spanning *spanning, int near)
{
    struct shmwin_window *local = spanning->local;
    pthread_mutex_lock(&spanning->posts_mutex);
    if (spanning->neighbours[near].access == SHMWIN_NEAR_STARTED) {
        shmwin_signal_await_post(&local->signals, near, &local->targets[near].post_parity);
        spanning->neighbours[near].access = SHMWIN_NEAR_OPEN;
    }
    pthread_mutex_unlock(&spanning->posts_mutex);
}

// A rank counts a fence once it has left the inner one, so all earlier operations on it are done.
static void await_fence(const struct shmwin_window *local, int near)
{
    struct shmwin_waiter waiter = {0};
    while (shmwin_presence_lags(&local->presences[near], &local->presences[local->rank]))
        shmwin_wait(&waiter, NULL);
}

bool shmwin_guard_await(struct shmwin_spanning *spanning, int near, uintptr_t address)
{
    switch (spanning->neighbours[near].access) {
    case SHMWIN_NEAR_OPEN:
        return true;
    case SHMWIN_NEAR_STARTED:
        shmwin_guard_await_post(spanning, near);
        return true;
    case SHMWIN_NEAR_CLOSED:
        if (spanning->is_in_fence)
            await_fence(spanning->local, near);
        return spanning->is_in_fence;
    default:
        return await_lock(spanning, near, address);
    }
}

void shmwin_guard_await_for_loads(struct shmwin_spanning *spanning)
{
    for (int near = 0; spanning->is_queried && near < spanning->local->hot.ranks; near++)
        if (spanning->local->targets[near].has_base)
            shmwin_guard_await(spanning, near, 0);
}
