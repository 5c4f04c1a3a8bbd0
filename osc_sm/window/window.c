#include "osc_sm/window/window.h"

#include "osc_sm/config/settings.h"
#include "osc_sm/layers/summary.h"
#include "osc_sm/module.h"
#include "osc_sm/setup/expose.h"
#include "osc_sm/setup/spare.h"
#include "osc_sm/sync/epoch.h"
#include "osc_sm/sync/progress.h"

#include <stdlib.h>
#include <string.h>

struct shmwin_window *shmwin_window_new(ompi_win_t *win, struct shmwin_hints hints)
{
    size_t ranks = (size_t)ompi_group_size(win->w_group);
    size_t bytes = sizeof(struct shmwin_window) + ranks * sizeof(struct shmwin_peer);
    struct shmwin_window *window = aligned_alloc(SHMWIN_LINE, bytes);
    if (!window)
        return NULL;
    memset(window, 0, bytes);
    window->module = shmwin_module;
    window->rank = ompi_group_rank(win->w_group);
    window->ranks = (int)ranks;
    pthread_mutex_init(&window->mutex, NULL);
    window->win = win;
    window->fortran_index = -1;
    window->hints = hints;
    for (size_t rank = 0; rank < ranks; rank++)
        window->peers[rank].window = window;
    return window;
}

static void dissolve(struct shmwin_party *party)
{
    if (party->group)
        OBJ_RELEASE(party->group);
    free(party->ranks);
}

void shmwin_window_delete(struct shmwin_window *window)
{
    if (!window)
        return;
    dissolve(&window->origins);
    dissolve(&window->targets);
    shmwin_withdraw(window);
    shmwin_segment_release(window->segment);
    pthread_mutex_destroy(&window->mutex);
    free(window);
}

size_t shmwin_window_control_bytes(int ranks, size_t data_bytes)
{
    return shmwin_barrier_bytes(ranks) + shmwin_signals_bytes(ranks) + shmwin_locks_bytes(ranks) +
           shmwin_stripes_bytes(ranks, data_bytes) + (size_t)ranks * sizeof(struct shmwin_tally) +
           SHMWIN_LINE;
}

int shmwin_window_map(struct shmwin_window *window, int fd, uint64_t id, size_t bytes,
                      size_t alignment)
{
    if (window->segment)
        return 0;
    int error = shmwin_file_grow(fd, bytes);
    return error ? error : shmwin_segment_map(fd, id, bytes, alignment, &window->segment);
}

int shmwin_window_attach_control(struct shmwin_window *window, size_t data_bytes,
                                 const struct shmwin_locality *localities)
{
    int rank = window->rank, ranks = window->ranks;
    window->warned = (void *)window->segment->base;
    char *barrier = window->segment->base + SHMWIN_LINE;
    char *signals = barrier + shmwin_barrier_bytes(ranks);
    char *locks = signals + shmwin_signals_bytes(ranks);
    char *stripes = locks + shmwin_locks_bytes(ranks);
    if (shmwin_settings[SHMWIN_SETTING_REPORT])
        window->tallies = (void *)(stripes + shmwin_stripes_bytes(ranks, data_bytes));
    shmwin_signals_init(&window->signals, signals, ranks, rank);
    shmwin_locks_init(&window->locks, locks, ranks, rank);
    shmwin_stripes_init(&window->stripes, stripes, ranks, data_bytes, rank);
    return shmwin_barrier_init(&window->barrier, barrier, localities, ranks, rank);
}

// Even when freeing fails, the host releases the window's info object and its Fortran handle.
static void keep_usable(struct shmwin_window *window)
{
    ompi_win_t *win = window->win;
    OBJ_RETAIN(win->super.s_info);
    if (win->w_f_to_c_index != -1)
        window->fortran_index = win->w_f_to_c_index;
    win->w_f_to_c_index = -1;
}

static int end_epochs(struct shmwin_window *window)
{
    if (shmwin_is_between_epochs(window, false)) {
        shmwin_complete_all(window);
        return MPI_SUCCESS;
    }
    int status = shmwin_break_rule(window, "MPI_Win_free", SHMWIN_RULE_FREE, SHMWIN_NO_TARGET);
    if (status == MPI_SUCCESS) {
        shmwin_complete_all(window);
        shmwin_end_start_epoch(window);
        shmwin_end_lock_epochs(window);
    }
    return status;
}

int shmwin_free(ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    if (shmwin_host_is_finalizing()) {
        // All ranks have met by now, and they free what is left in different orders.
        shmwin_progress_stop_queues();
    } else {
        int status = end_epochs(window);
        if (status != MPI_SUCCESS) {
            keep_usable(window);
            return status;
        }
        shmwin_barrier_pass(&window->barrier);
    }
    if (window->tallies && window->rank == 0)
        shmwin_summary_note(window);
    if (window->fortran_index != -1)
        win->w_f_to_c_index = window->fortran_index;
    win->w_osc_module = NULL;
    if (!shmwin_host_is_finalizing())
        shmwin_spare_keep(window);
    shmwin_window_delete(window);
    return MPI_SUCCESS;
}

static bool is_mapped(const struct shmwin_peer *peer)
{
    return peer->bytes && peer->has_base;
}

int shmwin_shared_query(ompi_win_t *win, int rank, size_t *size, int *disp_unit, void *baseptr)
{
    const struct shmwin_window *window = shmwin_window_of(win);
    if (win->w_flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return shmwin_refuse(window, "MPI_Win_shared_query", MPI_ERR_RMA_FLAVOR,
                             "a dynamic window has no base to query");
    if (!size || !disp_unit || !baseptr)
        return shmwin_refuse(window, "MPI_Win_shared_query", MPI_ERR_ARG, "an output is NULL");
    if (rank == MPI_PROC_NULL)
        for (rank = 0; rank < window->ranks - 1 && !window->peers[rank].bytes;)
            rank++;
    const struct shmwin_peer *peer = &window->peers[rank];
    *size = is_mapped(peer) ? peer->bytes : 0;
    *disp_unit = (int)peer->disp_unit;
    shmwin_tell_base(peer, baseptr);
    return MPI_SUCCESS;
}
