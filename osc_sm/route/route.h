// From a call's target arguments to the way to its bytes: the only thing in which the four kinds of
// window differ.
#ifndef SHMWIN_TARGET_H
#define SHMWIN_TARGET_H

#include "osc_sm/datatype/typemap.h"
#include "osc_sm/sync/epoch.h"

struct shmwin_buffer {
    const void *address;
    int count;
    ompi_datatype_t *type;
};

// The arguments of any communication call.
struct shmwin_call {
    const char *name;
    struct shmwin_window *window;
    int rank;
    ptrdiff_t disp;
    struct shmwin_buffer origin, target, result; // the target's address is not used
    ompi_op_t *op;
};

struct shmwin_target {
    uintptr_t address;                // of the buffer: here, or else in the peer
    const struct shmwin_queue *queue; // NULL for the direct path
    uintptr_t key_bias;               // for the direct path
    // Off the direct path: the peer's addresses from `start` to `end` are mapped at `mapped`.
    uintptr_t start, end;
    char *mapped;
    // Other calls may reach some of these bytes directly, and so overtake a queued accumulate.
    bool has_shortcut;
    struct shmwin_view view; // held for this call alone
};

// The offset of `bytes` at `disp` and a further `lb`, if they may be accessed now by the direct
// path. Anything else, errors included, is for shmwin_target_open.
SHMWIN_INLINE bool shmwin_reach(const struct shmwin_window *window, const struct shmwin_peer *peer,
                                ptrdiff_t disp, ptrdiff_t lb, size_t bytes, uintptr_t *offset)
{
    size_t end;
    // With the usual unit, the address need not wait for a product.
    if (SHMWIN_UNLIKELY(!shmwin_may_access(window, peer) ||
                        (SHMWIN_UNLIKELY(peer->disp_unit != 1) &&
                         __builtin_mul_overflow(disp, peer->disp_unit, &disp)) ||
                        __builtin_add_overflow(disp, lb, &disp)))
        return false;
    *offset = (uintptr_t)disp;
    return SHMWIN_LIKELY(!__builtin_add_overflow(*offset - (size_t)peer->first, bytes, &end) &&
                         end <= peer->reach);
}

SHMWIN_INLINE char *shmwin_address_in(const struct shmwin_peer *peer, uintptr_t offset)
{
    return (char *)(peer->address + offset);
}

// Checks the call's epoch. Every call begins with this, and then opens its target unless it is
// empty.
int shmwin_check_epoch(const struct shmwin_call *call);

// Opens the layout of one of the call's buffers, and says why if it cannot.
int shmwin_open_typemap(const struct shmwin_call *call, const struct shmwin_buffer *buffer,
                        struct shmwin_typemap *layout);

// Checks the range, and finds the route. After success the operation counts as issued, and the
// target must be closed.
int shmwin_target_open(struct shmwin_target *target, const struct shmwin_call *call,
                       const struct shmwin_typemap *layout);

// After an operation was queued: completes it, unless it may wait for the program's flush.
void shmwin_finish_queued(struct shmwin_window *window, int rank, bool fetches);

SHMWIN_INLINE void shmwin_target_close(struct shmwin_target *target, const struct shmwin_call *call)
{
    if (target->queue)
        shmwin_finish_queued(call->window, call->rank, call->result.type);
    if (target->view.at)
        shmwin_view_close(&target->view);
}

SHMWIN_COLD int shmwin_refuse_truncation(const struct shmwin_call *call, const char *from,
                                         size_t bytes, const char *to, size_t room);

// These two begin and end a call with a request, which is complete at once.
int shmwin_check_request(const struct shmwin_call *call, ompi_request_t **request);
int shmwin_finish_request(const struct shmwin_call *call, int status, ompi_request_t **request);

#endif
