#include "osc_sm/windows/window/query.h"

#include "osc_sm/windows/window/refusal.h"

#include <string.h>

void shmwin_window_tell_base(const struct shmwin_window *window, int rank, void *baseptr)
{
    const struct shmwin_target *target = &window->targets[rank];
    memcpy(baseptr, &(void *){target->has_base ? (void *)target->address : NULL}, sizeof(void *));
}

int shmwin_shared_query(MPI_Win win, int rank, size_t *size, shmwin_disp_unit *disp_unit,
                        void *baseptr)
{
    static const char call[] = "MPI_Win_shared_query";
    const struct shmwin_window *window = shmwin_window_of(win);
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return shmwin_refuse(window, call, MPI_ERR_RMA_FLAVOR,
                             "a dynamic window has no base to query");
    if (!size || !disp_unit || !baseptr)
        return shmwin_refuse(window, call, MPI_ERR_ARG, "an output is NULL");
    if (rank == MPI_PROC_NULL)
        for (rank = 0; rank < window->hot.ranks - 1 && !window->parts[rank].bytes;)
            rank++;
    *size = window->targets[rank].has_base ? window->parts[rank].bytes : 0;
    *disp_unit = (shmwin_disp_unit)window->targets[rank].disp_unit;
    shmwin_window_tell_base(window, rank, baseptr);
    return MPI_SUCCESS;
}
