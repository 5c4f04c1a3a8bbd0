// Passive-target synchronisation. A lock is held when its call returns, since the caller may load
// and store.
#include "osc_sm/epoch.h"
#include "osc_sm/module.h"
#include "osc_sm/progress.h"
#include "shmem/sync/mutex.h"

// With checks off, a call that repeats or undoes nothing succeeds and does nothing.
enum { NOTHING_TO_DO = -1 };

static int unless_refused(int status)
{
    return status == MPI_SUCCESS ? NOTHING_TO_DO : status;
}

static int result_of(int status)
{
    return status == NOTHING_TO_DO ? MPI_SUCCESS : status;
}

SHMWIN_INLINE int open_lock(struct shmwin_window *window, struct shmwin_peer *peer)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(window);
    if (SHMWIN_UNLIKELY(peer->locked || window->all_access))
        return unless_refused(
            shmwin_refuse_epoch(window, "MPI_Win_lock", "the target is locked already"));
    if (SHMWIN_UNLIKELY(epoch > SHMWIN_EPOCH_AFTER_FENCE && epoch != SHMWIN_EPOCH_LOCKS &&
                        shmwin_window_checks(window)))
        return shmwin_refuse_epoch(window, "MPI_Win_lock", "access epochs cannot overlap");
    peer->locked = true;
    window->locks_held++;
    shmwin_set_epoch(window, SHMWIN_EPOCH_LOCKS);
    return MPI_SUCCESS;
}

int shmwin_win_lock(int lock_type, int target, int asserts, ompi_win_t *win)
{
    if (SHMWIN_UNLIKELY(target == MPI_PROC_NULL)) // if the host does not check parameters
        return MPI_SUCCESS;
    struct shmwin_window *window = shmwin_window_of(win);
    struct shmwin_peer *peer = &window->peers[target];
    shmwin_mutex_lock(&window->mutex);
    int status = open_lock(window, peer);
    shmwin_mutex_unlock(&window->mutex);
    if (SHMWIN_UNLIKELY(status != MPI_SUCCESS))
        return result_of(status);

    if (SHMWIN_UNLIKELY(asserts & MPI_MODE_NOCHECK)) {
        atomic_thread_fence(memory_order_acquire); // pairs with the fence of earlier unlocks
        shmwin_set_access(peer, SHMWIN_ACCESS_UNCHECKED);
    } else if (lock_type == MPI_LOCK_EXCLUSIVE) {
        shmwin_set_access(peer, (int)shmwin_lock_exclusive(&window->locks, target));
    } else {
        shmwin_set_access(peer, (int)shmwin_lock_shared(&window->locks, target));
    }
    return MPI_SUCCESS;
}

int shmwin_win_unlock(int target, ompi_win_t *win)
{
    if (SHMWIN_UNLIKELY(target == MPI_PROC_NULL))
        return MPI_SUCCESS;
    struct shmwin_window *window = shmwin_window_of(win);
    struct shmwin_peer *peer = &window->peers[target];
    int access = shmwin_access_of(peer);
    if (SHMWIN_UNLIKELY(!access || access == SHMWIN_ACCESS_STARTED))
        return shmwin_refuse_target(window, "MPI_Win_unlock", "MPI_Win_lock", target);
    shmwin_complete_to(window, target, false);
    if (SHMWIN_UNLIKELY(access == SHMWIN_ACCESS_UNCHECKED))
        shmwin_fence_full();
    else
        shmwin_unlock(&window->locks, target, (enum shmwin_hold)access);

    shmwin_mutex_lock(&window->mutex);
    shmwin_set_access(peer, 0);
    peer->locked = false;
    if (--window->locks_held == 0)
        shmwin_set_epoch(window, SHMWIN_EPOCH_NONE);
    shmwin_mutex_unlock(&window->mutex);
    return shmwin_progress_sometimes(window);
}

SHMWIN_INLINE int open_lock_all(struct shmwin_window *window, int asserts)
{
    if (SHMWIN_UNLIKELY(shmwin_epoch_of(window) > SHMWIN_EPOCH_AFTER_FENCE &&
                        shmwin_window_checks(window)))
        return shmwin_refuse_epoch(window, "MPI_Win_lock_all", "access epochs cannot overlap");
    if (SHMWIN_UNLIKELY(window->all_access))
        return NOTHING_TO_DO;
    // Only with checks off is a lock held here. It may be exclusive, and we would wait for
    // ourselves.
    bool unchecked = asserts & MPI_MODE_NOCHECK || window->locks_held;
    window->all_access = unchecked ? SHMWIN_ACCESS_UNCHECKED : SHMWIN_HOLD_MARK;
    shmwin_set_epoch(window, SHMWIN_EPOCH_LOCKING_ALL);
    return MPI_SUCCESS;
}

int shmwin_win_lock_all(int asserts, ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    shmwin_mutex_lock(&window->mutex);
    int status = open_lock_all(window, asserts);
    shmwin_mutex_unlock(&window->mutex);
    if (SHMWIN_UNLIKELY(status != MPI_SUCCESS))
        return result_of(status);

    if (window->all_access == SHMWIN_HOLD_MARK)
        shmwin_lock_all(&window->locks);
    else
        atomic_thread_fence(memory_order_acquire); // pairs with the fence of earlier unlocks
    shmwin_set_epoch(window, SHMWIN_EPOCH_LOCK_ALL);
    return MPI_SUCCESS;
}

int shmwin_win_unlock_all(ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!window->all_access || shmwin_epoch_of(window) == SHMWIN_EPOCH_LOCKING_ALL))
        return shmwin_refuse_epoch(window, "MPI_Win_unlock_all", "there was no MPI_Win_lock_all");
    shmwin_complete_all(window);
    if (window->all_access == SHMWIN_HOLD_MARK)
        shmwin_unlock_all(&window->locks);
    else
        shmwin_fence_full();

    shmwin_mutex_lock(&window->mutex);
    window->all_access = 0;
    shmwin_set_epoch(window, SHMWIN_EPOCH_NONE);
    shmwin_mutex_unlock(&window->mutex);
    return shmwin_progress_sometimes(window);
}
