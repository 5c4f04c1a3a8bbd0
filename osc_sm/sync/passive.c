// Passive-target synchronisation. A lock is held when its call returns, since the caller may load
// and store.
#include "osc_sm/module.h"
#include "osc_sm/sync/epoch.h"
#include "osc_sm/sync/progress.h"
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

// The short cuts below are for a plain window. Their only calls are tail calls, so that they need
// no stack frame. MPI_PROC_NULL is beyond any number of ranks.
SHMWIN_INLINE bool is_plain(const struct shmwin_window *window, int target)
{
    return SHMWIN_LIKELY((unsigned)target < window->plain_ranks);
}

SHMWIN_NOINLINE static int wake_and_go_on(struct shmwin_window *window, struct shmwin_bell *bell)
{
    shmwin_bell_wake(bell);
    return shmwin_progress_sometimes(window);
}

SHMWIN_INLINE int unlock_and_go_on(struct shmwin_window *window, int index, enum shmwin_hold hold)
{
    struct shmwin_bell *bell = shmwin_unlock_silently(&window->locks, index, hold);
    if (shmwin_bell_is_armed(bell))
        return wake_and_go_on(window, bell);
    return SHMWIN_UNLIKELY(--window->lone_polls == 0) ? shmwin_progress_now() : MPI_SUCCESS;
}

SHMWIN_INLINE bool admits_locks(enum shmwin_epoch epoch)
{
    return SHMWIN_LIKELY(epoch <= SHMWIN_EPOCH_AFTER_FENCE) || epoch == SHMWIN_EPOCH_LOCKS;
}

SHMWIN_INLINE void note_lock(struct shmwin_window *window, struct shmwin_peer *peer)
{
    peer->locked = true;
    window->locks_held++;
    shmwin_set_epoch(window, SHMWIN_EPOCH_LOCKS);
}

SHMWIN_INLINE void note_unlock(struct shmwin_window *window, struct shmwin_peer *peer)
{
    shmwin_set_access(peer, 0);
    peer->locked = false;
    if (SHMWIN_LIKELY(--window->locks_held == 0))
        shmwin_set_epoch(window, SHMWIN_EPOCH_NONE);
}

SHMWIN_INLINE void note_lock_all(struct shmwin_window *window)
{
    shmwin_set_epoch(window, SHMWIN_EPOCH_LOCK_ALL);
    atomic_store_explicit(&window->flushable, window->has_queues ? 0 : (unsigned)window->ranks,
                          memory_order_relaxed);
}

SHMWIN_INLINE void note_unlock_all(struct shmwin_window *window)
{
    window->all_access = 0;
    shmwin_set_epoch(window, SHMWIN_EPOCH_NONE);
    atomic_store_explicit(&window->flushable, 0, memory_order_relaxed);
}

SHMWIN_NOINLINE static int wait_for_shared(struct shmwin_window *window, int target)
{
    shmwin_set_access(&window->peers[target],
                      (int)shmwin_lock_shared_slowly(&window->locks, target));
    return MPI_SUCCESS;
}

SHMWIN_NOINLINE static int wait_for_exclusive(struct shmwin_window *window, int target,
                                              bool has_word)
{
    shmwin_lock_exclusive_slowly(&window->locks, target, has_word);
    shmwin_set_access(&window->peers[target], SHMWIN_HOLD_WRITE);
    return MPI_SUCCESS;
}

SHMWIN_INLINE int acquire(struct shmwin_window *window, struct shmwin_peer *peer, int target,
                          int lock_type)
{
    if (lock_type != MPI_LOCK_EXCLUSIVE) {
        if (!shmwin_lock_shared_quickly(&window->locks, target))
            return wait_for_shared(window, target);
        shmwin_set_access(peer, SHMWIN_HOLD_MARK);
    } else {
        if (!shmwin_lock_take_word(&window->locks, target))
            return wait_for_exclusive(window, target, false);
        if (!shmwin_lock_is_clear(&window->locks, target))
            return wait_for_exclusive(window, target, true);
        shmwin_set_access(peer, SHMWIN_HOLD_WRITE);
    }
    return MPI_SUCCESS;
}

// `asserts` gets MPI_MODE_NOCHECK if MPI_Win_lock_all holds the lock already.
static int open_lock(struct shmwin_window *window, int target, int lock_type, int *asserts)
{
    static const char call[] = "MPI_Win_lock";
    struct shmwin_peer *peer = &window->peers[target];
    if (peer->locked || (window->all_access && lock_type == MPI_LOCK_EXCLUSIVE))
        return unless_refused(shmwin_break_rule(window, call, SHMWIN_RULE_REOPEN, target));
    if (!admits_locks(shmwin_epoch_of(window)) &&
        shmwin_overlap_epochs(window, call) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    if (window->all_access)
        *asserts |= MPI_MODE_NOCHECK;
    peer->locked = true;
    window->locks_held++;
    shmwin_derive_epoch(window);
    return MPI_SUCCESS;
}

SHMWIN_NOINLINE static int lock_generally(int lock_type, int target, int asserts,
                                          struct shmwin_window *window)
{
    if (target == MPI_PROC_NULL) // if the host does not check parameters
        return MPI_SUCCESS;
    struct shmwin_peer *peer = &window->peers[target];
    shmwin_complete_fence_epoch(window);
    shmwin_mutex_lock(&window->mutex);
    int status = open_lock(window, target, lock_type, &asserts);
    shmwin_mutex_unlock(&window->mutex);
    if (status != MPI_SUCCESS)
        return result_of(status);
    if (!(asserts & MPI_MODE_NOCHECK))
        return acquire(window, peer, target, lock_type);
    atomic_thread_fence(memory_order_acquire); // pairs with the fence of earlier unlocks
    shmwin_set_access(peer, SHMWIN_ACCESS_UNCHECKED);
    return MPI_SUCCESS;
}

int shmwin_win_lock(int lock_type, int target, int asserts, ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!is_plain(window, target) || asserts))
        return lock_generally(lock_type, target, asserts, window);
    struct shmwin_peer *peer = shmwin_peer_of(window, target);
    if (SHMWIN_UNLIKELY(peer->locked || window->all_access ||
                        !admits_locks(shmwin_epoch_of(window))))
        return lock_generally(lock_type, target, 0, window);
    note_lock(window, peer);
    return acquire(window, peer, target, lock_type);
}

SHMWIN_NOINLINE static int unlock_generally(int target, struct shmwin_window *window)
{
    if (target == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct shmwin_peer *peer = &window->peers[target];
    int access = shmwin_access_of(peer);
    bool holds = access && access != SHMWIN_ACCESS_STARTED;
    if (!holds &&
        shmwin_break_rule(window, "MPI_Win_unlock", SHMWIN_RULE_UNLOCK, target) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_complete_to(window, target, false);
    if (!holds || access == SHMWIN_ACCESS_UNCHECKED)
        shmwin_fence_full();
    else
        shmwin_unlock(&window->locks, target, (enum shmwin_hold)access);
    if (holds) {
        shmwin_mutex_lock(&window->mutex);
        shmwin_set_access(peer, 0);
        peer->locked = false;
        window->locks_held--;
        shmwin_derive_epoch(window);
        shmwin_mutex_unlock(&window->mutex);
    }
    return shmwin_progress_sometimes(window);
}

int shmwin_win_unlock(int target, ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!is_plain(window, target)))
        return unlock_generally(target, window);
    struct shmwin_peer *peer = shmwin_peer_of(window, target);
    int access = shmwin_access_of(peer);
    if (SHMWIN_LIKELY(access == SHMWIN_HOLD_WRITE)) {
        note_unlock(window, peer);
        return unlock_and_go_on(window, target, SHMWIN_HOLD_WRITE);
    }
    if (access != SHMWIN_HOLD_MARK)
        return unlock_generally(target, window);
    note_unlock(window, peer);
    return unlock_and_go_on(window, target, SHMWIN_HOLD_MARK);
}

static int open_lock_all(struct shmwin_window *window, int asserts)
{
    static const char call[] = "MPI_Win_lock_all";
    if ((window->all_access || window->locks_held) &&
        shmwin_break_rule(window, call, SHMWIN_RULE_REOPEN, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    if (shmwin_epoch_of(window) > SHMWIN_EPOCH_AFTER_FENCE &&
        shmwin_overlap_epochs(window, call) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    if (SHMWIN_UNLIKELY(window->all_access))
        return NOTHING_TO_DO;
    // Only with checks off is a lock held here. It may be exclusive, and we would wait for
    // ourselves.
    bool unchecked = asserts & MPI_MODE_NOCHECK || window->locks_held;
    window->all_access = unchecked ? SHMWIN_ACCESS_UNCHECKED : SHMWIN_HOLD_MARK;
    shmwin_set_epoch(window, SHMWIN_EPOCH_LOCKING_ALL);
    return MPI_SUCCESS;
}

SHMWIN_NOINLINE static int lock_all_generally(int asserts, struct shmwin_window *window)
{
    shmwin_complete_fence_epoch(window);
    shmwin_mutex_lock(&window->mutex);
    int status = open_lock_all(window, asserts);
    shmwin_mutex_unlock(&window->mutex);
    if (SHMWIN_UNLIKELY(status != MPI_SUCCESS))
        return result_of(status);

    if (window->all_access == SHMWIN_HOLD_MARK)
        shmwin_lock_all(&window->locks);
    else
        atomic_thread_fence(memory_order_acquire); // pairs with the fence of earlier unlocks
    note_lock_all(window);
    return MPI_SUCCESS;
}

SHMWIN_NOINLINE static int wait_for_all(struct shmwin_window *window)
{
    shmwin_lock_all_slowly(&window->locks);
    return MPI_SUCCESS;
}

int shmwin_win_lock_all(int asserts, ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(asserts || !is_plain(window, 0) ||
                        shmwin_epoch_of(window) > SHMWIN_EPOCH_AFTER_FENCE || window->all_access ||
                        window->locks_held))
        return lock_all_generally(asserts, window);
    window->all_access = SHMWIN_HOLD_MARK;
    note_lock_all(window);
    return shmwin_lock_shared_quickly(&window->locks, window->locks.ranks) ? MPI_SUCCESS
                                                                           : wait_for_all(window);
}

SHMWIN_NOINLINE static int unlock_all_generally(struct shmwin_window *window)
{
    bool holds = window->all_access && shmwin_epoch_of(window) != SHMWIN_EPOCH_LOCKING_ALL;
    enum shmwin_rule rule = window->locks_held ? SHMWIN_RULE_CLOSE : SHMWIN_RULE_UNLOCK;
    if (!holds &&
        shmwin_break_rule(window, "MPI_Win_unlock_all", rule, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_complete_all(window);
    if (holds && window->all_access == SHMWIN_HOLD_MARK)
        shmwin_unlock_all(&window->locks);
    else
        shmwin_fence_full();
    if (holds) {
        shmwin_mutex_lock(&window->mutex);
        note_unlock_all(window);
        shmwin_derive_epoch(window);
        shmwin_mutex_unlock(&window->mutex);
    }
    return shmwin_progress_sometimes(window);
}

int shmwin_win_unlock_all(ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!is_plain(window, 0) || window->all_access != SHMWIN_HOLD_MARK))
        return unlock_all_generally(window);
    note_unlock_all(window);
    return unlock_and_go_on(window, window->locks.ranks, SHMWIN_HOLD_MARK);
}

void shmwin_end_lock_epochs(struct shmwin_window *window)
{
    for (int target = 0; target < window->ranks; target++)
        if (window->peers[target].locked)
            unlock_generally(target, window);
    if (window->all_access)
        unlock_all_generally(window);
}
