// Passive-target synchronisation. A lock is held when its call returns, since the caller may load
// and store.
#include "osc_sm/windows/sync/epoch.h"
#include "osc_sm/windows/sync/progress.h"
#include "osc_sm/windows/sync/sync.h"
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

// The short cuts below are for a plain window (see `plain_ranks` in hot.h). Their only calls are
// tail calls, so that they need no stack frame. MPI_PROC_NULL is beyond any number of ranks.
SHMWIN_INLINE bool is_plain(const struct shmwin_window *window, int rank)
{
    return SHMWIN_LIKELY((unsigned)rank < window->hot.plain_ranks);
}

SHMWIN_NOINLINE static int wake_and_go_on(struct shmwin_window *window, struct shmwin_bell *bell)
{
    shmwin_bell_wake(bell);
    return shmwin_progress_sometimes(&window->hot);
}

SHMWIN_INLINE int unlock_and_go_on(struct shmwin_window *window, int index, enum shmwin_hold hold)
{
    struct shmwin_bell *bell = shmwin_unlock_silently(&window->hot.locks, index, hold);
    if (shmwin_bell_is_armed(bell))
        return wake_and_go_on(window, bell);
    return SHMWIN_UNLIKELY(--window->hot.lone_polls == 0) ? shmwin_progress_now() : MPI_SUCCESS;
}

SHMWIN_INLINE bool admits_locks(enum shmwin_epoch epoch)
{
    return SHMWIN_LIKELY(epoch <= SHMWIN_EPOCH_AFTER_FENCE) || epoch == SHMWIN_EPOCH_LOCKS;
}

SHMWIN_INLINE void note_lock(struct shmwin_window *window, struct shmwin_target *target)
{
    target->locked = true;
    window->hot.locks_held++;
    shmwin_set_epoch(&window->hot, SHMWIN_EPOCH_LOCKS);
}

SHMWIN_INLINE void note_unlock(struct shmwin_window *window, struct shmwin_target *target)
{
    shmwin_set_access(target, 0);
    target->locked = false;
    if (SHMWIN_LIKELY(--window->hot.locks_held == 0))
        shmwin_set_epoch(&window->hot, SHMWIN_EPOCH_NONE);
}

SHMWIN_INLINE void note_lock_all(struct shmwin_window *window)
{
    shmwin_set_epoch(&window->hot, SHMWIN_EPOCH_LOCK_ALL);
    atomic_store_explicit(&window->hot.flushable, window->hot.direct_ranks, memory_order_relaxed);
}

SHMWIN_INLINE void note_unlock_all(struct shmwin_window *window)
{
    window->hot.all_access = 0;
    shmwin_set_epoch(&window->hot, SHMWIN_EPOCH_NONE);
    atomic_store_explicit(&window->hot.flushable, 0, memory_order_relaxed);
}

SHMWIN_NOINLINE static int wait_for_shared(struct shmwin_window *window, int rank)
{
    shmwin_set_access(&window->targets[rank],
                      (int)shmwin_lock_shared_slowly(&window->hot.locks, rank));
    return MPI_SUCCESS;
}

SHMWIN_NOINLINE static int wait_for_exclusive(struct shmwin_window *window, int rank,
                                              enum shmwin_attempt attempt)
{
    shmwin_lock_exclusive_slowly(&window->hot.locks, rank, attempt);
    shmwin_set_access(&window->targets[rank], SHMWIN_HOLD_WRITE);
    return MPI_SUCCESS;
}

SHMWIN_INLINE int acquire(struct shmwin_window *window, struct shmwin_target *target, int rank,
                          int lock_type)
{
    if (lock_type != MPI_LOCK_EXCLUSIVE) {
        if (!shmwin_lock_shared_quickly(&window->hot.locks, rank))
            return wait_for_shared(window, rank);
        shmwin_set_access(target, SHMWIN_HOLD_MARK);
    } else {
        enum shmwin_attempt attempt = shmwin_lock_exclusive_quickly(&window->hot.locks, rank);
        if (attempt != SHMWIN_LOCKED)
            return wait_for_exclusive(window, rank, attempt);
        shmwin_set_access(target, SHMWIN_HOLD_WRITE);
    }
    return MPI_SUCCESS;
}

// Locking a target again only counts up, if the lock that is held is at least as strong as the one
// that is asked for. With MPI_MODE_NOCHECK any lock is strong enough.
static int relock(struct shmwin_window *window, int rank, int lock_type, int asserts)
{
    struct shmwin_target *target = &window->targets[rank];
    int access = shmwin_access_of(target);
    bool counts = access && target->relocks < UINT16_MAX && window->hints.of[SHMWIN_HINT_CHECK] &&
                  (lock_type != MPI_LOCK_EXCLUSIVE || access == SHMWIN_HOLD_WRITE ||
                   asserts & MPI_MODE_NOCHECK);
    // Open MPI's shared windows return an error, which a program may ignore and then unlock once.
    bool is_ignored =
        window->flavor == MPI_WIN_FLAVOR_SHARED && !shmwin_host_errors_are_fatal(window->win);
    enum shmwin_rule rule = !counts      ? SHMWIN_RULE_REOPEN
                            : is_ignored ? SHMWIN_RULE_IGNORED_RELOCK
                                         : SHMWIN_RULE_RELOCK;
    int status = shmwin_overlap_epochs(window, "MPI_Win_lock", rule, rank);
    if (rule == SHMWIN_RULE_RELOCK && status == MPI_SUCCESS)
        target->relocks++;
    return unless_refused(status);
}

// A lock with MPI_MODE_NOCHECK holds nothing, so an exclusive one can take its place.
static int replace_unchecked_lock(struct shmwin_window *window, int rank)
{
    int status = shmwin_overlap_epochs(window, "MPI_Win_lock", SHMWIN_RULE_IGNORED_RELOCK, rank);
    if (status == MPI_SUCCESS) {
        window->targets[rank].relocks = 0;
        shmwin_set_access(&window->targets[rank], 0);
    }
    return status;
}

// `asserts` gets MPI_MODE_NOCHECK if MPI_Win_lock_all holds the lock already.
static int open_lock(struct shmwin_window *window, int rank, int lock_type, int *asserts)
{
    static const char call[] = "MPI_Win_lock";
    struct shmwin_target *target = &window->targets[rank];
    if (shmwin_access_of(target) == SHMWIN_ACCESS_UNCHECKED && !window->hot.all_access &&
        lock_type == MPI_LOCK_EXCLUSIVE && !(*asserts & MPI_MODE_NOCHECK))
        return replace_unchecked_lock(window, rank);
    if (target->locked)
        return relock(window, rank, lock_type, *asserts);
    if (window->hot.all_access && lock_type == MPI_LOCK_EXCLUSIVE)
        return unless_refused(shmwin_break_rule(window, call, SHMWIN_RULE_REOPEN, rank));
    if (!admits_locks(shmwin_epoch_of(&window->hot)) &&
        shmwin_overlap_epochs(window, call, SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    if (window->hot.all_access)
        *asserts |= MPI_MODE_NOCHECK;
    target->locked = true;
    window->hot.locks_held++;
    shmwin_derive_epoch(window);
    return MPI_SUCCESS;
}

SHMWIN_NOINLINE static int lock_generally(int lock_type, int rank, int asserts,
                                          struct shmwin_window *window)
{
    if (rank == MPI_PROC_NULL) // if the host does not check parameters
        return MPI_SUCCESS;
    struct shmwin_target *target = &window->targets[rank];
    shmwin_complete_fence_epoch(window);
    shmwin_mutex_lock(&window->mutex);
    int status = open_lock(window, rank, lock_type, &asserts);
    shmwin_mutex_unlock(&window->mutex);
    if (status != MPI_SUCCESS)
        return result_of(status);
    if (!(asserts & MPI_MODE_NOCHECK))
        return acquire(window, target, rank, lock_type);
    atomic_thread_fence(memory_order_acquire); // pairs with the fence of earlier unlocks
    shmwin_set_access(target, SHMWIN_ACCESS_UNCHECKED);
    return MPI_SUCCESS;
}

int shmwin_win_lock(int lock_type, int rank, int asserts, MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!is_plain(window, rank) || asserts))
        return lock_generally(lock_type, rank, asserts, window);
    struct shmwin_target *target = shmwin_target_of(&window->hot, rank);
    if (SHMWIN_UNLIKELY(target->locked || window->hot.all_access ||
                        !admits_locks(shmwin_epoch_of(&window->hot))))
        return lock_generally(lock_type, rank, 0, window);
    note_lock(window, target);
    return acquire(window, target, rank, lock_type);
}

static int end_lock_all(struct shmwin_window *window)
{
    shmwin_complete_all(window, false);
    if (window->hot.all_access == SHMWIN_HOLD_MARK)
        shmwin_unlock_all(&window->hot.locks);
    else
        shmwin_fence_full();
    shmwin_mutex_lock(&window->mutex);
    note_unlock_all(window);
    for (int rank = 0; window->ranks_let_go; rank++) {
        window->ranks_let_go -= window->targets[rank].let_go;
        window->targets[rank].let_go = false;
    }
    shmwin_derive_epoch(window);
    shmwin_mutex_unlock(&window->mutex);
    return shmwin_progress_sometimes(&window->hot);
}

// MPI_Win_unlock of a target that MPI_Win_lock has not locked. Some programs end an
// MPI_Win_lock_all that way, so its epoch ends once every rank has been unlocked.
static int unlock_nothing(struct shmwin_window *window, int rank)
{
    if (shmwin_overlap_epochs(window, "MPI_Win_unlock", SHMWIN_RULE_UNLOCK, rank) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_mutex_lock(&window->mutex);
    if (shmwin_epoch_of(&window->hot) == SHMWIN_EPOCH_LOCK_ALL && !window->targets[rank].let_go) {
        window->targets[rank].let_go = true;
        window->ranks_let_go++;
    }
    bool ends_all = window->ranks_let_go == window->hot.ranks;
    shmwin_mutex_unlock(&window->mutex);
    if (ends_all)
        return end_lock_all(window);
    shmwin_complete_to(window, rank, false);
    shmwin_fence_full();
    return shmwin_progress_sometimes(&window->hot);
}

SHMWIN_NOINLINE static int unlock_generally(int rank, struct shmwin_window *window)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct shmwin_target *target = &window->targets[rank];
    int access = shmwin_access_of(target);
    if (!access || access == SHMWIN_ACCESS_STARTED)
        return unlock_nothing(window, rank);
    shmwin_complete_to(window, rank, false);
    shmwin_mutex_lock(&window->mutex);
    if (target->relocks || access == SHMWIN_ACCESS_UNCHECKED)
        shmwin_fence_full();
    else
        shmwin_unlock(&window->hot.locks, rank, (enum shmwin_hold)access);
    if (target->relocks) {
        target->relocks--;
    } else {
        shmwin_set_access(target, 0);
        target->locked = false;
        window->hot.locks_held--;
        shmwin_derive_epoch(window);
    }
    shmwin_mutex_unlock(&window->mutex);
    return shmwin_progress_sometimes(&window->hot);
}

int shmwin_win_unlock(int rank, MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!is_plain(window, rank)))
        return unlock_generally(rank, window);
    struct shmwin_target *target = shmwin_target_of(&window->hot, rank);
    int access = shmwin_access_of(target);
    if (SHMWIN_LIKELY(access == SHMWIN_HOLD_WRITE)) {
        note_unlock(window, target);
        return unlock_and_go_on(window, rank, SHMWIN_HOLD_WRITE);
    }
    if (access != SHMWIN_HOLD_MARK)
        return unlock_generally(rank, window);
    note_unlock(window, target);
    return unlock_and_go_on(window, rank, SHMWIN_HOLD_MARK);
}

static bool may_hold_exclusive_lock(const struct shmwin_window *window)
{
    for (int rank = 0; window->hot.locks_held && rank < window->hot.ranks; rank++) {
        int access = shmwin_access_of(&window->targets[rank]);
        if (window->targets[rank].locked && (!access || access == SHMWIN_HOLD_WRITE))
            return true;
    }
    return false;
}

static int open_lock_all(struct shmwin_window *window, int asserts)
{
    static const char call[] = "MPI_Win_lock_all";
    bool blocks_itself = !(asserts & MPI_MODE_NOCHECK) && may_hold_exclusive_lock(window);
    if ((window->hot.all_access || blocks_itself) &&
        shmwin_break_rule(window, call, SHMWIN_RULE_REOPEN, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    if (shmwin_epoch_of(&window->hot) > SHMWIN_EPOCH_AFTER_FENCE &&
        shmwin_overlap_epochs(window, call, SHMWIN_RULE_OVERLAP, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    if (SHMWIN_UNLIKELY(window->hot.all_access))
        return NOTHING_TO_DO;
    bool unchecked = asserts & MPI_MODE_NOCHECK || blocks_itself;
    window->hot.all_access = unchecked ? SHMWIN_ACCESS_UNCHECKED : SHMWIN_HOLD_MARK;
    shmwin_set_epoch(&window->hot, SHMWIN_EPOCH_LOCKING_ALL);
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

    if (window->hot.all_access == SHMWIN_HOLD_MARK)
        shmwin_lock_all(&window->hot.locks);
    else
        atomic_thread_fence(memory_order_acquire); // pairs with the fence of earlier unlocks
    note_lock_all(window);
    return MPI_SUCCESS;
}

SHMWIN_NOINLINE static int wait_for_all(struct shmwin_window *window)
{
    shmwin_lock_all_slowly(&window->hot.locks);
    return MPI_SUCCESS;
}

int shmwin_win_lock_all(int asserts, MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(asserts || !is_plain(window, 0) ||
                        shmwin_epoch_of(&window->hot) > SHMWIN_EPOCH_AFTER_FENCE ||
                        window->hot.all_access || window->hot.locks_held))
        return lock_all_generally(asserts, window);
    window->hot.all_access = SHMWIN_HOLD_MARK;
    note_lock_all(window);
    return shmwin_lock_shared_quickly(&window->hot.locks, window->hot.locks.ranks)
               ? MPI_SUCCESS
               : wait_for_all(window);
}

static void unlock_each(struct shmwin_window *window)
{
    for (int rank = 0; rank < window->hot.ranks; rank++)
        while (window->targets[rank].locked)
            unlock_generally(rank, window);
}

SHMWIN_NOINLINE static int unlock_all_generally(struct shmwin_window *window)
{
    if (window->hot.all_access && shmwin_epoch_of(&window->hot) != SHMWIN_EPOCH_LOCKING_ALL)
        return end_lock_all(window);
    enum shmwin_rule rule = window->hot.locks_held ? SHMWIN_RULE_UNLOCK_ALL : SHMWIN_RULE_UNLOCK;
    if (shmwin_break_rule(window, "MPI_Win_unlock_all", rule, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    unlock_each(window);
    shmwin_complete_all(window, false);
    shmwin_fence_full();
    return shmwin_progress_sometimes(&window->hot);
}

int shmwin_win_unlock_all(MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(!is_plain(window, 0) || window->hot.all_access != SHMWIN_HOLD_MARK))
        return unlock_all_generally(window);
    note_unlock_all(window);
    return unlock_and_go_on(window, window->hot.locks.ranks, SHMWIN_HOLD_MARK);
}

void shmwin_end_lock_epochs(struct shmwin_window *window)
{
    unlock_each(window);
    if (window->hot.all_access)
        unlock_all_generally(window);
}
