// Put and get. In a call, a get's own buffer is the `result`.
#include "osc_sm/module.h"
#include "osc_sm/route/route.h"
#include "shmem/data/copy.h"

// Of a remapped region, only the partial pages at the ends need the queue.
static void move_run(const struct shmwin_target *target, bool puts, uintptr_t here, uintptr_t there,
                     size_t bytes)
{
    uintptr_t start = shmwin_max(there, target->start),
              end = shmwin_min(there + bytes, target->end);
    if (!target->mapped || start >= end) {
        shmwin_queue_copy(target->queue, puts, here, there, bytes);
        return;
    }
    shmwin_queue_copy(target->queue, puts, here, there, start - there);
    shmwin_queue_copy(target->queue, puts, here + (end - there), end, there + bytes - end);
    char *near = (char *)(here + (start - there)), *far = target->mapped + (start - target->start);
    shmwin_copy(puts ? far : near, puts ? near : far, end - start);
}

static void move(const struct shmwin_target *target, bool puts, const struct shmwin_typemap *own,
                 uintptr_t buffer, const struct shmwin_typemap *theirs)
{
    size_t bytes = puts ? own->bytes : theirs->bytes;
    if (!target->queue && puts) {
        shmwin_typemap_copy(theirs, target->address, own, buffer);
    } else if (!target->queue) {
        shmwin_typemap_copy(own, buffer, theirs, target->address);
    } else if (!own->plan && !theirs->plan) {
        move_run(target, puts, buffer + (uintptr_t)own->span.low,
                 target->address + (uintptr_t)theirs->span.low, bytes);
    } else {
        struct shmwin_cursor here, there;
        shmwin_typemap_cursor(own, buffer, &here);
        shmwin_typemap_cursor(theirs, target->address, &there);
        shmwin_queue_transfer(target->queue, puts, &here, &there, bytes);
    }
}

static int transfer_between(const struct shmwin_call *call, const struct shmwin_buffer *buffer,
                            const struct shmwin_typemap *own, const struct shmwin_typemap *theirs)
{
    bool puts = buffer == &call->origin;
    if (puts && own->bytes > theirs->bytes)
        return shmwin_refuse_truncation(call, "origin", own->bytes, "target", theirs->bytes);
    if (!puts && theirs->bytes > own->bytes)
        return shmwin_refuse_truncation(call, "target", theirs->bytes, "origin", own->bytes);
    if (!own->bytes || !theirs->bytes)
        return MPI_SUCCESS;
    struct shmwin_target target;
    int status = shmwin_target_open(&target, call, theirs);
    if (status != MPI_SUCCESS)
        return status;
    move(&target, puts, own, (uintptr_t)buffer->address, theirs);
    shmwin_target_close(&target, call);
    return MPI_SUCCESS;
}

// `buffer` is the call's origin for a put, and its result for a get.
static int transfer(const struct shmwin_call *call, const struct shmwin_buffer *buffer)
{
    int status = shmwin_check_epoch(call);
    if (status != MPI_SUCCESS)
        return status;
    struct shmwin_typemap own, theirs;
    status = shmwin_open_typemap(call, &call->target, &theirs);
    if (status == MPI_SUCCESS && buffer->type == call->target.type &&
        buffer->count == call->target.count) {
        status = transfer_between(call, buffer, &theirs, &theirs);
    } else if (status == MPI_SUCCESS) {
        status = shmwin_open_typemap(call, buffer, &own);
        if (status == MPI_SUCCESS)
            status = transfer_between(call, buffer, &own, &theirs);
    }
    return status;
}

// The small path: the same one run on both sides, mapped here, in an open epoch.
SHMWIN_INLINE bool try_copy(bool puts, struct shmwin_buffer buffer, int rank, ptrdiff_t disp,
                            struct shmwin_buffer target, struct shmwin_window *window)
{
    const opal_datatype_t *type = &target.type->super;
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    size_t bytes;
    uintptr_t offset;
    if (SHMWIN_UNLIKELY(buffer.type != target.type || buffer.count != target.count ||
                        !shmwin_typemap_is_run(target.type, (size_t)target.count) ||
                        __builtin_mul_overflow(type->size, (size_t)target.count, &bytes) ||
                        !shmwin_reach(window, peer, disp, type->true_lb, bytes, &offset)))
        return false;
    char *far = shmwin_address_in(peer, offset);
    char *near = (char *)((uintptr_t)buffer.address + (uintptr_t)type->true_lb);
    shmwin_copy(puts ? far : near, puts ? near : far, bytes);
    return true;
}

#define TRANSFER_PARAMETERS \
    int count, ompi_datatype_t *type, int rank, ptrdiff_t disp, int target_count, \
        ompi_datatype_t *target_type, ompi_win_t *win
#define TRANSFER_ARGUMENTS address, count, type, rank, disp, target_count, target_type, win
#define TRY_COPY(puts) \
    try_copy(puts, (struct shmwin_buffer){address, count, type}, rank, disp, \
             (struct shmwin_buffer){NULL, target_count, target_type}, shmwin_window_of(win))
#define CALL(call_name, side) \
    { \
        .name = (call_name), .window = shmwin_window_of(win), .rank = rank, .disp = disp, \
        .side = {address, count, type}, .target = { \
            NULL, \
            target_count, \
            target_type \
        } \
    }

// Apart from the small paths, so that they need no stack frame.
SHMWIN_NOINLINE static int put_generally(const void *address, TRANSFER_PARAMETERS)
{
    const struct shmwin_call call = CALL("MPI_Put", origin);
    return transfer(&call, &call.origin);
}

SHMWIN_NOINLINE static int get_generally(void *address, TRANSFER_PARAMETERS)
{
    const struct shmwin_call call = CALL("MPI_Get", result);
    return transfer(&call, &call.result);
}

SHMWIN_NOINLINE static int put_run(const void *address, TRANSFER_PARAMETERS)
{
    return TRY_COPY(true) ? MPI_SUCCESS : put_generally(TRANSFER_ARGUMENTS);
}

SHMWIN_NOINLINE static int get_run(void *address, TRANSFER_PARAMETERS)
{
    return TRY_COPY(false) ? MPI_SUCCESS : get_generally(TRANSFER_ARGUMENTS);
}

SHMWIN_NOINLINE static int copy_and_succeed(void *to, const void *from, size_t bytes)
{
    shmwin_copy(to, from, bytes);
    return MPI_SUCCESS;
}

SHMWIN_INLINE int copy_last(void *to, const void *from, size_t bytes)
{
    if (SHMWIN_UNLIKELY(bytes != 8) && bytes > SHMWIN_SHORT_COPY)
        return copy_and_succeed(to, from, bytes);
    shmwin_copy(to, from, bytes);
    return MPI_SUCCESS;
}

// For a created window's peer none of whose memory is mapped here.
SHMWIN_INLINE bool try_queue(bool puts, const void *buffer, size_t bytes,
                             const struct shmwin_peer *peer, ptrdiff_t disp)
{
    struct shmwin_window *window = peer->window;
    size_t offset;
    if (peer->reach || !bytes || bytes > peer->bytes || !shmwin_may_access(window, peer) ||
        __builtin_mul_overflow(disp, peer->disp_unit, &offset) || offset > peer->bytes - bytes)
        return false;
    const struct shmwin_exposure *exposure = &window->exposures[shmwin_rank_of(peer)];
    shmwin_window_count(window, SHMWIN_QUEUED_CALLS, 1);
    shmwin_queue_copy(&exposure->queue, puts, (uintptr_t)buffer, exposure->region.base + offset,
                      bytes);
    shmwin_finish_queued(window, shmwin_rank_of(peer), !puts);
    return true;
}

// The ways out of the smallest path. Their arguments fit in registers, so that it can jump to them.
SHMWIN_NOINLINE static int put_basic(const void *address, int count, ompi_datatype_t *type,
                                     const struct shmwin_peer *peer, ptrdiff_t disp)
{
    if (try_queue(true, address, type->super.size * (unsigned)count, peer, disp))
        return MPI_SUCCESS;
    return put_generally(address, count, type, shmwin_rank_of(peer), disp, count, type,
                         peer->window->win);
}

SHMWIN_NOINLINE static int get_basic(void *address, int count, ompi_datatype_t *type,
                                     const struct shmwin_peer *peer, ptrdiff_t disp)
{
    if (try_queue(false, address, type->super.size * (unsigned)count, peer, disp))
        return MPI_SUCCESS;
    return get_generally(address, count, type, shmwin_rank_of(peer), disp, count, type,
                         peer->window->win);
}

// The smallest path: the same items of a basic type on both sides, which has no bounds or gaps to
// look at and no size that could overflow.
#define IS_BASIC() \
    SHMWIN_LIKELY(type == target_type && count == target_count && \
                  opal_datatype_is_predefined(&type->super))

int shmwin_put(const void *address, TRANSFER_PARAMETERS)
{
    if (!IS_BASIC())
        return put_run(TRANSFER_ARGUMENTS);
    struct shmwin_window *window = shmwin_window_of(win);
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    size_t bytes = type->super.size * (unsigned)count;
    uintptr_t offset;
    if (!shmwin_reach(window, peer, disp, 0, bytes, &offset))
        return put_basic(address, count, type, peer, disp);
    return copy_last(shmwin_address_in(peer, offset), address, bytes);
}

int shmwin_get(void *address, TRANSFER_PARAMETERS)
{
    if (!IS_BASIC())
        return get_run(TRANSFER_ARGUMENTS);
    struct shmwin_window *window = shmwin_window_of(win);
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    size_t bytes = type->super.size * (unsigned)count;
    uintptr_t offset;
    if (!shmwin_reach(window, peer, disp, 0, bytes, &offset))
        return get_basic(address, count, type, peer, disp);
    return copy_last(address, shmwin_address_in(peer, offset), bytes);
}

int shmwin_rput(const void *address, TRANSFER_PARAMETERS, ompi_request_t **request)
{
    const struct shmwin_call call = CALL("MPI_Rput", origin);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !TRY_COPY(true))
        status = transfer(&call, &call.origin);
    return shmwin_finish_request(&call, status, request);
}

int shmwin_rget(void *address, TRANSFER_PARAMETERS, ompi_request_t **request)
{
    const struct shmwin_call call = CALL("MPI_Rget", result);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !TRY_COPY(false))
        status = transfer(&call, &call.result);
    return shmwin_finish_request(&call, status, request);
}
