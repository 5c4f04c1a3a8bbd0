#include "osc_sm/windows/network/rma.h"

#include "osc_sm/runtime/host/datatype.h"
#include "osc_sm/windows/network/guard.h"

enum { SHORT_BYTES = 1024 };

#define ITEMS(name) shmwin_count name##_count, MPI_Datatype name##_type
#define TARGET_PARAMETERS int rank, ptrdiff_t disp, ITEMS(target)
#define MOVE_PARAMETERS ITEMS(own), TARGET_PARAMETERS, MPI_Win win
#define MOVE_ARGUMENTS(to, window) \
    address, own_count, own_type, to, disp, target_count, target_type, window
#define UPDATE_PARAMETERS TARGET_PARAMETERS, MPI_Op op, MPI_Win win
#define UPDATE_ARGUMENTS rank, disp, target_count, target_type, op, spanning->inner

static int sent(struct shmwin_spanning *spanning, int rank, int status)
{
    shmwin_mark_unflushed(spanning, rank);
    return status;
}

// A lock epoch often has just one short operation. Sending that through the inner window costs no
// more than the get with which the guard would wait for the lock.
static bool is_short_and_first(struct shmwin_spanning *spanning, int near, MOVE_PARAMETERS)
{
    (void)win, (void)rank;
    const struct shmwin_window *local = spanning->local;
    size_t bytes, room = local->parts[near].bytes;
    uint8_t fresh = SHMWIN_NEAR_FRESH;
    return spanning->neighbours[near].access == fresh &&
           atomic_compare_exchange_strong(&spanning->neighbours[near].access, &fresh,
                                          SHMWIN_NEAR_LOCKING) &&
           own_type == target_type && own_count == target_count &&
           shmwin_datatype_is_basic(own_type) && shmwin_basic_bytes(own_type, own_count, &bytes) &&
           bytes <= shmwin_min(SHORT_BYTES, room) &&
           (size_t)disp <= (room - bytes) / (size_t)local->targets[near].disp_unit;
}

// The target's rank in the local window if the call is to go there, and else SHMWIN_FAR.
SHMWIN_INLINE int choose_route(struct shmwin_spanning *spanning, MOVE_PARAMETERS)
{
    int near = spanning->members[rank].near;
    if (near == SHMWIN_FAR || SHMWIN_LIKELY(spanning->neighbours[near].access == SHMWIN_NEAR_OPEN))
        return near;
    uintptr_t offset = (uintptr_t)disp * (uintptr_t)spanning->local->targets[near].disp_unit +
                       (uintptr_t)shmwin_datatype_start(target_type);
    return target_count &&
                   !is_short_and_first(spanning, near, own_count, own_type, rank, disp,
                                       target_count, target_type, win) &&
                   shmwin_guard_await(spanning, near, offset)
               ? near
               : SHMWIN_FAR;
}

// The arguments after `slot` follow the window in both calls.
#define MOVE(slot, ...) \
    struct shmwin_spanning *spanning = shmwin_spanning_of(win); \
    int near = \
        choose_route(spanning, own_count, own_type, rank, disp, target_count, target_type, win); \
    if (near != SHMWIN_FAR) \
        return SHMWIN_LOCAL(spanning, \
                            slot)(MOVE_ARGUMENTS(near, spanning->local->win) __VA_ARGS__); \
    return sent(spanning, rank, \
                SHMWIN_INNER(spanning, slot)(MOVE_ARGUMENTS(rank, spanning->inner) __VA_ARGS__))

#define AND_REQUEST , request

static int put(const void *address, MOVE_PARAMETERS)
{
    MOVE(put, );
}

static int get(void *address, MOVE_PARAMETERS)
{
    MOVE(get, );
}

static int rput(const void *address, MOVE_PARAMETERS, MPI_Request *request)
{
    MOVE(rput, AND_REQUEST);
}

static int rget(void *address, MOVE_PARAMETERS, MPI_Request *request)
{
    MOVE(rget, AND_REQUEST);
}

// Accumulates always go to the inner window, to be atomic against those from other nodes.
#define UPDATE(slot, ...) \
    struct shmwin_spanning *spanning = shmwin_spanning_of(win); \
    return sent(spanning, rank, SHMWIN_INNER(spanning, slot)(__VA_ARGS__))

static int accumulate(const void *origin, ITEMS(own), UPDATE_PARAMETERS)
{
    UPDATE(accumulate, origin, own_count, own_type, UPDATE_ARGUMENTS);
}

static int raccumulate(const void *origin, ITEMS(own), UPDATE_PARAMETERS, MPI_Request *request)
{
    UPDATE(raccumulate, origin, own_count, own_type, UPDATE_ARGUMENTS, request);
}

static int get_accumulate(const void *origin, ITEMS(own), void *result, ITEMS(result),
                          UPDATE_PARAMETERS)
{
    UPDATE(get_accumulate, origin, own_count, own_type, result, result_count, result_type,
           UPDATE_ARGUMENTS);
}

static int rget_accumulate(const void *origin, ITEMS(own), void *result, ITEMS(result),
                           UPDATE_PARAMETERS, MPI_Request *request)
{
    UPDATE(rget_accumulate, origin, own_count, own_type, result, result_count, result_type,
           UPDATE_ARGUMENTS, request);
}

static int fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank,
                        ptrdiff_t disp, MPI_Op op, MPI_Win win)
{
    UPDATE(fetch_and_op, origin, result, type, rank, disp, op, spanning->inner);
}

static int compare_and_swap(const void *origin, const void *compare, void *result,
                            MPI_Datatype type, int rank, ptrdiff_t disp, MPI_Win win)
{
    UPDATE(compare_and_swap, origin, compare, result, type, rank, disp, spanning->inner);
}

static int attach(MPI_Win win, void *base, size_t size)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int status = SHMWIN_LOCAL(spanning, win_attach)(spanning->local->win, base, size);
    if (status == MPI_SUCCESS &&
        (status = SHMWIN_INNER(spanning, win_attach)(spanning->inner, base, size)) != MPI_SUCCESS)
        SHMWIN_LOCAL(spanning, win_detach)(spanning->local->win, base);
    return status;
}

static int detach(MPI_Win win, const void *base)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int status = SHMWIN_LOCAL(spanning, win_detach)(spanning->local->win, base);
    return status == MPI_SUCCESS ? SHMWIN_INNER(spanning, win_detach)(spanning->inner, base)
                                 : status;
}

static int shared_query(MPI_Win win, int rank, size_t *size, shmwin_disp_unit *disp_unit,
                        void *baseptr)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int near = rank == MPI_PROC_NULL ? rank : spanning->members[rank].near;
    int status = SHMWIN_LOCAL(spanning, win_shared_query)(
        spanning->local->win, near == SHMWIN_FAR ? spanning->local->rank : near, size, disp_unit,
        baseptr);
    if (status == MPI_SUCCESS && near == SHMWIN_FAR) {
        *size = 0;
        memcpy(baseptr, &(void *){NULL}, sizeof(void *));
    } else if (status == MPI_SUCCESS && *size) {
        spanning->is_queried = true;
        shmwin_guard_await_for_loads(spanning);
    }
    return status;
}

void shmwin_spanning_set_rma(shmwin_module *module)
{
    module->SHMWIN_SLOT(put) = put;
    module->SHMWIN_SLOT(get) = get;
    module->SHMWIN_SLOT(rput) = rput;
    module->SHMWIN_SLOT(rget) = rget;
    module->SHMWIN_SLOT(accumulate) = accumulate;
    module->SHMWIN_SLOT(raccumulate) = raccumulate;
    module->SHMWIN_SLOT(get_accumulate) = get_accumulate;
    module->SHMWIN_SLOT(rget_accumulate) = rget_accumulate;
    module->SHMWIN_SLOT(fetch_and_op) = fetch_and_op;
    module->SHMWIN_SLOT(compare_and_swap) = compare_and_swap;
    module->SHMWIN_SLOT(win_attach) = attach;
    module->SHMWIN_SLOT(win_detach) = detach;
    module->SHMWIN_SLOT(win_shared_query) = shared_query;
}
