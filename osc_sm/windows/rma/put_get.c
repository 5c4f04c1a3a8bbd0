// The entry points of put and get, and their short cuts.
#include "osc_sm/windows/rma/basic.h"
#include "osc_sm/windows/rma/general.h"
#include "osc_sm/windows/rma/rma.h"
#include "osc_sm/windows/route/queued.h"

#define PARAMETERS \
    shmwin_count count, MPI_Datatype type, int rank, ptrdiff_t disp, shmwin_count target_count, \
        MPI_Datatype target_type, MPI_Win win
#define ARGUMENTS address, count, type, rank, disp, target_count, target_type, win
#define CALL(name, action, side) \
    SHMWIN_CALL(name, action, .side = {address, (size_t)count, type}, \
                .target = {NULL, (size_t)target_count, target_type})

// The same one run of any datatype on both sides.
SHMWIN_INLINE bool try_run(bool puts, const void *address, PARAMETERS)
{
    struct shmwin_hot *hot = &shmwin_window_of(win)->hot;
    const struct shmwin_target *target = shmwin_target_of(hot, rank);
    ptrdiff_t start = shmwin_datatype_start(type);
    size_t bytes;
    uintptr_t offset;
    if (SHMWIN_UNLIKELY(type != target_type || count != target_count ||
                        !shmwin_datatype_is_run(type, (size_t)count) ||
                        __builtin_mul_overflow(shmwin_datatype_size(type), (size_t)count, &bytes) ||
                        bytes >= SHMWIN_TOO_LARGE ||
                        !shmwin_reach(hot, target, disp, start, bytes, &offset)))
        return false;
    char *far = shmwin_address_in(target, offset),
         *near = (char *)((uintptr_t)address + (uintptr_t)start);
    shmwin_copy(puts ? far : near, puts ? near : far, bytes);
    return true;
}

// All that follows the small path is out of line, so that it needs no stack frame.
SHMWIN_NOINLINE static int put_derived(const void *address, PARAMETERS)
{
    return try_run(true, ARGUMENTS)
               ? MPI_SUCCESS
               : shmwin_issue(&(struct shmwin_call)CALL("MPI_Put", SHMWIN_PUT, origin));
}

SHMWIN_NOINLINE static int get_derived(void *address, PARAMETERS)
{
    return try_run(false, ARGUMENTS)
               ? MPI_SUCCESS
               : shmwin_issue(&(struct shmwin_call)CALL("MPI_Get", SHMWIN_GET, result));
}

// The short cut for basic items in the private memory of a created window.
SHMWIN_INLINE bool try_queued(const void *address, shmwin_count count, MPI_Datatype type,
                              const struct shmwin_target *target, ptrdiff_t disp, bool puts)
{
    struct shmwin_window *window = shmwin_window_around(target->hot);
    int rank = shmwin_rank_of(target);
    size_t bytes, offset;
    if (target->route != &shmwin_queued_route || window->layers || !address ||
        !shmwin_may_access(target->hot, target) || !shmwin_basic_bytes(type, count, &bytes) ||
        bytes - 1 >= SHMWIN_LARGE_QUEUED - 1 || window->board.help == SHMWIN_HELP_FORCED ||
        __builtin_mul_overflow(disp, target->disp_unit, &offset) ||
        bytes > window->parts[rank].bytes || offset > window->parts[rank].bytes - bytes)
        return false;
    shmwin_copy_queued(window, rank, puts, (uintptr_t)address,
                       window->exposures[rank].region.base + offset, bytes);
    return true;
}

// Its arguments fit in registers, so that the small path can jump here.
SHMWIN_NOINLINE static int out_of_reach(const void *address, shmwin_count count, MPI_Datatype type,
                                        const struct shmwin_target *target, ptrdiff_t disp,
                                        bool puts)
{
    if (try_queued(address, count, type, target, disp, puts))
        return MPI_SUCCESS;
    struct shmwin_items items = {address, (size_t)count, type};
    return shmwin_issue(&(struct shmwin_call){.name = puts ? "MPI_Put" : "MPI_Get",
                                              .action = puts ? SHMWIN_PUT : SHMWIN_GET,
                                              .window = shmwin_window_around(target->hot),
                                              .rank = shmwin_rank_of(target),
                                              .disp = disp,
                                              .origin = items,
                                              .target = items,
                                              .result = items});
}

SHMWIN_INLINE int move_basic(bool puts, const void *address, shmwin_count count, MPI_Datatype type,
                             int rank, ptrdiff_t disp, MPI_Win win)
{
    struct shmwin_hot *hot = &shmwin_window_of(win)->hot;
    const struct shmwin_target *target = shmwin_target_of(hot, rank);
    size_t bytes;
    char *far, *near = (char *)address;
    if (!shmwin_find_basic(hot, target, count, type, disp, &bytes, &far) ||
        (SHMWIN_UNLIKELY(bytes != 8) && bytes >= SHMWIN_TOO_LARGE))
        return out_of_reach(address, count, type, target, disp, puts);
    return shmwin_copy_basic(puts ? far : near, puts ? near : far, bytes);
}

int shmwin_put(const void *address, PARAMETERS)
{
    if (SHMWIN_UNLIKELY(type != target_type || count != target_count ||
                        !shmwin_datatype_is_basic(type)))
        return put_derived(ARGUMENTS);
    return move_basic(true, address, count, type, rank, disp, win);
}

int shmwin_get(void *address, PARAMETERS)
{
    if (SHMWIN_UNLIKELY(type != target_type || count != target_count ||
                        !shmwin_datatype_is_basic(type)))
        return get_derived(ARGUMENTS);
    return move_basic(false, address, count, type, rank, disp, win);
}

int shmwin_rput(const void *address, PARAMETERS, MPI_Request *request)
{
    const struct shmwin_call call = CALL("MPI_Rput", SHMWIN_PUT, origin);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !try_run(true, ARGUMENTS))
        status = shmwin_issue(&call);
    return shmwin_finish_request(&call, status, request);
}

int shmwin_rget(void *address, PARAMETERS, MPI_Request *request)
{
    const struct shmwin_call call = CALL("MPI_Rget", SHMWIN_GET, result);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !try_run(false, ARGUMENTS))
        status = shmwin_issue(&call);
    return shmwin_finish_request(&call, status, request);
}
