#include "osc_sm/windows/window/window.h"

#include "osc_sm/runtime/host/accelerator.h"

#include <stdlib.h>
#include <string.h>

_Thread_local enum shmwin_nesting shmwin_creating;

struct shmwin_window *shmwin_window_new(const struct shmwin_request *request, int rank, int ranks)
{
    size_t per_rank = sizeof(struct shmwin_target) + sizeof(struct shmwin_part);
    size_t bytes =
        shmwin_round_up(sizeof(struct shmwin_window) + (size_t)ranks * per_rank, SHMWIN_LINE);
    struct shmwin_window *window = aligned_alloc(SHMWIN_LINE, bytes);
    if (!window)
        return NULL;
    memset(window, 0, bytes);
    window->win = window->whole = request->win;
    window->flavor = request->flavor;
    window->rank = rank;
    window->hot.ranks = ranks;
    window->fortran_handle = -1;
    window->hints = shmwin_hints_read(request->info, request->flavor);
    window->may_meet_devices =
        shmwin_host_has_devices() && !shmwin_hints_exclude_devices(request->info);
    pthread_mutex_init(&window->mutex, NULL);
    window->parts = (struct shmwin_part *)&window->targets[ranks];
    for (int target = 0; target < ranks; target++)
        window->targets[target].hot = &window->hot;
    return window;
}

static void dissolve(struct shmwin_party *party)
{
    if (party->group)
        shmwin_host_release_group(party->group);
    free(party->ranks);
}

void shmwin_window_delete(struct shmwin_window *window)
{
    dissolve(&window->post_group);
    dissolve(&window->start_group);
    shmwin_segment_release(window->segment);
    shmwin_private_free(&window->private_block);
    shmwin_huge_repay(window->huge_debt);
    pthread_mutex_destroy(&window->mutex);
    free(window);
}

const char *shmwin_flavor_call(int flavor)
{
    static const char *const calls[] = {[MPI_WIN_FLAVOR_CREATE] = "MPI_Win_create",
                                        [MPI_WIN_FLAVOR_ALLOCATE] = "MPI_Win_allocate",
                                        [MPI_WIN_FLAVOR_DYNAMIC] = "MPI_Win_create_dynamic",
                                        [MPI_WIN_FLAVOR_SHARED] = "MPI_Win_allocate_shared"};
    return calls[flavor];
}
