#include "osc_sm/windows/network/guard.h"

static bool is_exposed(const struct shmwin_window *local, int near, uintptr_t offset)
{
    struct shmwin_region region;
    return local->regions ? shmwin_regions_find(local->exposures[near].table, offset, &region)
                          : offset < local->parts[near].bytes;
}

// MPI has no call that waits for a lock, but once a get has completed, the lock is held. If the
// byte is outside the window, the access goes on to the local window's range check.
static bool await_lock(struct shmwin_spanning *spanning, int near, uintptr_t offset)
{
    const struct shmwin_window *local = spanning->local;
    struct shmwin_neighbour *neighbour = &spanning->neighbours[near];
    ptrdiff_t disp = (ptrdiff_t)offset / local->targets[near].disp_unit;
    char byte;
    // In a dynamic window, the lock's present holder may still attach the byte, so wait with a
    // flush. That works for MPI_Win_lock, but not for MPI_Win_lock_all.
    if (local->regions && !is_exposed(local, near, offset) &&
        (spanning->has_all_locks ||
         SHMWIN_INNER(spanning, flush)(neighbour->rank, spanning->inner) != MPI_SUCCESS))
        return false;
    if (!is_exposed(local, near, offset))
        return shmwin_window_checks(local);
    if (SHMWIN_INNER(spanning, get)(&byte, 1, MPI_BYTE, neighbour->rank, disp, 1, MPI_BYTE,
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

bool shmwin_guard_await(struct shmwin_spanning *spanning, int near, uintptr_t offset)
{
    switch (atomic_load(&spanning->neighbours[near].access)) {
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
        return await_lock(spanning, near, offset);
    }
}

void shmwin_guard_await_for_loads_from(struct shmwin_spanning *spanning, int near)
{
    if (spanning->is_queried && spanning->local->targets[near].has_base)
        shmwin_guard_await(spanning, near, 0);
}

void shmwin_guard_await_for_loads(struct shmwin_spanning *spanning)
{
    for (int near = 0; spanning->is_queried && near < spanning->local->hot.ranks; near++)
        shmwin_guard_await_for_loads_from(spanning, near);
}
