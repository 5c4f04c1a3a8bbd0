#include "shmem/queue/ordering.h"

#include "shmem/queue/inbox.h"
#include "shmem/sync/fence.h"

// The host may nest its progress, or skip a callback while it edits their list. A flag, unlike a
// depth, is right again after the next call.
static _Thread_local bool is_counted;

static int pass(bool enters)
{
    struct shmwin_endpoint *endpoint = shmwin_own_endpoint;
    if (!endpoint || !atomic_load_explicit(&endpoint->orders_threads, memory_order_relaxed))
        return 0;
    if (is_counted != enters)
        atomic_fetch_add(&endpoint->threads_in_progress, enters ? 1 : -1);
    is_counted = enters;
    // This pairs with the origin's ring of the doorbell: either it sees the count, or we its call.
    shmwin_fence_after_update();
    return shmwin_inbox_serve_in_turn();
}

int shmwin_ordering_enter(void)
{
    return pass(true);
}

int shmwin_ordering_leave(void)
{
    return pass(false);
}
