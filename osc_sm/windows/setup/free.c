#include "osc_sm/windows/setup/free.h"

#include "osc_sm/runtime/host/intake.h"
#include "osc_sm/windows/layers/stack.h"
#include "osc_sm/windows/setup/expose.h"
#include "osc_sm/windows/setup/spare.h"
#include "osc_sm/windows/sync/epoch.h"
#include "osc_sm/windows/sync/progress.h"
#include "osc_sm/windows/sync/sync.h"
#include "shmem/large/helper.h"

void shmwin_discard(struct shmwin_window *window)
{
    shmwin_help_unwatch(&window->board);
    shmwin_layers_free(window, false);
    shmwin_withdraw(window);
    shmwin_window_delete(window);
}

static int end_epochs(struct shmwin_window *window)
{
    bool any_open = !shmwin_is_between_epochs(window, false);
    if (any_open && shmwin_break_rule(window, "MPI_Win_free", SHMWIN_RULE_FREE, SHMWIN_NO_TARGET) !=
                        MPI_SUCCESS)
        return MPI_ERR_RMA_SYNC;
    shmwin_complete_all(window, false);
    if (any_open) {
        shmwin_end_start_epoch(window);
        shmwin_end_lock_epochs(window);
    }
    return MPI_SUCCESS;
}

int shmwin_free(MPI_Win win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    bool is_finalizing = shmwin_host_is_finalizing();
    if (is_finalizing) {
        // All ranks have met by now, and they free what is left in different orders.
        shmwin_progress_stop();
    } else if (end_epochs(window) == MPI_SUCCESS) {
        window->freeing_since_ns = shmwin_now_ns();
        shmwin_presence_count_fence(&window->presences[window->rank]);
        shmwin_barrier_pass(&window->barrier);
        shmwin_host_take_in_local_messages();
    } else {
        shmwin_host_keep_usable(win, &window->fortran_handle);
        return MPI_ERR_RMA_SYNC;
    }
    shmwin_help_unwatch(&window->board); // before its segment can serve another window
    shmwin_circle_remove(&window->circle);
    shmwin_layers_free(window, true);
    shmwin_host_let_free(win, window->fortran_handle);
    if (!is_finalizing)
        shmwin_spare_keep(window);
    shmwin_discard(window);
    return MPI_SUCCESS;
}
