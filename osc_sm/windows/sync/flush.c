#include "osc_sm/windows/sync/flush.h"
#include "osc_sm/windows/sync/epoch.h"
#include "osc_sm/windows/sync/sync.h"

SHMWIN_NOINLINE static int flush_generally(int rank, struct shmwin_window *window, bool local)
{
    const char *call = local ? "MPI_Win_flush_local" : "MPI_Win_flush";
    if (rank == MPI_PROC_NULL)
        return shmwin_end_flush(&window->hot, local);
    if (rank < 0 || rank >= window->hot.ranks)
        return shmwin_refuse(window, call, MPI_ERR_RANK, "target %d is not one of the %d ranks",
                             rank, window->hot.ranks);
    if (!shmwin_is_locked(&window->hot, &window->targets[rank]) &&
        shmwin_break_rule(window, call, SHMWIN_RULE_FLUSH, rank) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_complete_to(window, rank, local);
    return shmwin_end_flush(&window->hot, local);
}

SHMWIN_INLINE int flush_one(int rank, struct shmwin_window *window, bool local)
{
    if (SHMWIN_UNLIKELY(!shmwin_flush_is_small(&window->hot, rank)))
        return flush_generally(rank, window, local);
    return shmwin_end_flush(&window->hot, local);
}

int shmwin_win_flush(int rank, MPI_Win win)
{
    return flush_one(rank, shmwin_window_of(win), false);
}

int shmwin_win_flush_local(int rank, MPI_Win win)
{
    return flush_one(rank, shmwin_window_of(win), true);
}

SHMWIN_INLINE int flush_every(struct shmwin_window *window, const char *call, bool local)
{
    enum shmwin_epoch epoch = shmwin_epoch_of(&window->hot);
    if (SHMWIN_UNLIKELY(epoch != SHMWIN_EPOCH_LOCK_ALL && epoch != SHMWIN_EPOCH_LOCKS) &&
        shmwin_break_rule(window, call, SHMWIN_RULE_FLUSH, SHMWIN_NO_TARGET) != MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_complete_all(window, local);
    return shmwin_end_flush(&window->hot, local);
}

int shmwin_win_flush_all(MPI_Win win)
{
    return flush_every(shmwin_window_of(win), "MPI_Win_flush_all", false);
}

int shmwin_win_flush_local_all(MPI_Win win)
{
    return flush_every(shmwin_window_of(win), "MPI_Win_flush_local_all", true);
}

int shmwin_win_sync(MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    shmwin_complete_to(window, window->rank, true);
    return shmwin_end_flush(&window->hot, false);
}
