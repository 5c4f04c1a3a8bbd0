// Completion inside a passive-target epoch.
#include "osc_sm/module.h"
#include "osc_sm/sync/epoch.h"
#include "osc_sm/sync/progress.h"

SHMWIN_INLINE int order_and_go_on(struct shmwin_window *window, bool local)
{
    // A flush completes the user's own stores too, and pairs with a peer's flush: of two ranks that
    // each put, flush and get, one must see the other's put. A local one only orders earlier gets.
    if (!local)
        return shmwin_fence_and_progress_sometimes(window);
    atomic_thread_fence(memory_order_acquire);
    return shmwin_progress_sometimes(window);
}

SHMWIN_NOINLINE static int flush_generally(int target, struct shmwin_window *window, bool local)
{
    const char *call = local ? "MPI_Win_flush_local" : "MPI_Win_flush";
    if (target == MPI_PROC_NULL)
        return order_and_go_on(window, local);
    if (target < 0 || target >= window->ranks)
        return shmwin_refuse(window, call, MPI_ERR_RANK, "target %d is not one of the %d ranks",
                             target, window->ranks);
    if (!shmwin_is_locked(window, &window->peers[target]) &&
        shmwin_break_rule(window, call, SHMWIN_RULE_FLUSH, target) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_complete_to(window, target, local);
    return order_and_go_on(window, local);
}

SHMWIN_INLINE int flush_one(int target, struct shmwin_window *window, bool local)
{
    if (SHMWIN_UNLIKELY((unsigned)target >=
                        atomic_load_explicit(&window->flushable, memory_order_relaxed)) &&
        ((unsigned)target >= (unsigned)window->ranks ||
         !shmwin_is_locked(window, &window->peers[target]) || window->has_queues))
        return flush_generally(target, window, local);
    return order_and_go_on(window, local);
}

int shmwin_win_flush(int target, ompi_win_t *win)
{
    return flush_one(target, shmwin_window_of(win), false);
}

int shmwin_win_flush_local(int target, ompi_win_t *win)
{
    return flush_one(target, shmwin_window_of(win), true);
}

SHMWIN_INLINE int flush_every(struct shmwin_window *window, const char *call, bool local)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(window);
    if (SHMWIN_UNLIKELY(epoch != SHMWIN_EPOCH_LOCK_ALL && epoch != SHMWIN_EPOCH_LOCKS) &&
        shmwin_break_rule(window, call, SHMWIN_RULE_FLUSH, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    if (SHMWIN_UNLIKELY(window->has_queues))
        shmwin_queue_flush(&window->stripes, NULL, local);
    return order_and_go_on(window, local);
}

int shmwin_win_flush_all(ompi_win_t *win)
{
    return flush_every(shmwin_window_of(win), "MPI_Win_flush_all", false);
}

int shmwin_win_flush_local_all(ompi_win_t *win)
{
    return flush_every(shmwin_window_of(win), "MPI_Win_flush_local_all", true);
}

int shmwin_win_sync(ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (SHMWIN_UNLIKELY(window->has_queues))
        shmwin_queue_progress(); // the caller may be polling its own memory
    return order_and_go_on(window, false);
}
