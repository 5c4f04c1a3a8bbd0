// One communication call on the general path.
#pragma once

#include "osc_sm/windows/window/window.h"
#include "shmem/atomic/bulk.h"
#include "shmem/data/buffer.h"

struct shmwin_items {
    const void *address;
    size_t count; // a negative one from a host that does not check is beyond PTRDIFF_MAX
    MPI_Datatype type;
};

// The program's arguments. A get's own buffer is the `result`.
struct shmwin_call {
    const char *name;
    enum shmwin_action action;
    struct shmwin_window *window;
    int rank;
    ptrdiff_t disp;
    struct shmwin_items origin, target, result; // the target's address is not used
    const void *compare;
    MPI_Op op;
};

// A peer's addresses from `start` to `end` are at `at` here, unless that is NULL.
struct shmwin_mapped_span {
    uintptr_t start, end;
    char *at;
};

// A call whose arguments are checked.
struct shmwin_operation {
    const struct shmwin_call *call;
    struct shmwin_buffer origin, result; // one that is not used has no bytes
    const void *compare;
    // Its address is an offset from the target's base until the route has resolved it. Then it is
    // an address here on the direct route, and in the target on the others.
    struct shmwin_buffer target;
    struct shmwin_span touched; // of the target, as offsets from its base
    size_t bytes;               // to copy, or of the operand
    struct shmwin_update update;

    const struct shmwin_route *route;  // NULL if there is nothing to do
    struct shmwin_mapped_span mapping; // on the split route
    struct shmwin_view view;           // held for this call alone
};

SHMWIN_INLINE bool shmwin_action_copies(enum shmwin_action action)
{
    return action == SHMWIN_PUT || action == SHMWIN_GET;
}

SHMWIN_INLINE bool shmwin_action_fetches(enum shmwin_action action)
{
    return action != SHMWIN_PUT && action != SHMWIN_UPDATE;
}

SHMWIN_INLINE bool shmwin_span_holds(struct shmwin_span outer, struct shmwin_span inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}
