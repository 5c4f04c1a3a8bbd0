#include "osc_sm/epoch.h"

#include <stdio.h>

static const char *const states[] = {
    [SHMWIN_EPOCH_NONE] = "no access epoch is open",
    [SHMWIN_EPOCH_AFTER_FENCE] = "the last synchronisation was MPI_Win_fence",
    [SHMWIN_EPOCH_START] = "an epoch of MPI_Win_start is open",
    [SHMWIN_EPOCH_LOCKS] = "an epoch of MPI_Win_lock is open",
    [SHMWIN_EPOCH_LOCKING_ALL] = "another thread is in MPI_Win_lock_all",
    [SHMWIN_EPOCH_FENCE] = "operations since the last MPI_Win_fence await the next one",
    [SHMWIN_EPOCH_LOCK_ALL] = "an epoch of MPI_Win_lock_all is open",
};

int shmwin_refuse_epoch(const struct shmwin_window *window, const char *call, const char *problem)
{
    if (!shmwin_window_checks(window))
        return MPI_SUCCESS;
    return shmwin_refuse(window, call, MPI_ERR_RMA_SYNC, "%s (%s%s)", problem,
                         states[shmwin_epoch_of(window)],
                         window->exposed ? "; an epoch of MPI_Win_post is open" : "");
}

int shmwin_refuse_target(const struct shmwin_window *window, const char *call, const char *kind,
                         int target)
{
    char problem[SHMWIN_MESSAGE_BYTES];
    snprintf(problem, sizeof problem, "there is no %s on target %d", kind, target);
    return shmwin_refuse_epoch(window, call, problem);
}
