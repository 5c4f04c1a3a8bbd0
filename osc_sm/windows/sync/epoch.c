#include "osc_sm/windows/sync/epoch.h"

void shmwin_derive_epoch(struct shmwin_window *window)
{
    if (window->hot.all_access && shmwin_epoch_of(&window->hot) == SHMWIN_EPOCH_LOCKING_ALL)
        return;
    shmwin_set_epoch(&window->hot, window->hot.all_access   ? SHMWIN_EPOCH_LOCK_ALL
                                   : window->hot.locks_held ? SHMWIN_EPOCH_LOCKS
                                   : window->started        ? SHMWIN_EPOCH_START
                                                            : SHMWIN_EPOCH_NONE);
}

int shmwin_overlap_epochs(struct shmwin_window *window, const char *call, enum shmwin_rule rule,
                          int rank)
{
    int status = shmwin_break_rule(window, call, rule, rank);
    if (status == MPI_SUCCESS)
        window->hot.plain_ranks = 0; // the short cuts know of one epoch at a time
    return status;
}
