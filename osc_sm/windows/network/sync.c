// Whatever ends an epoch first completes the local operations, so that the inner window's own
// message or unlock publishes them too.
#include "osc_sm/windows/network/sync.h"

#include "osc_sm/windows/network/guard.h"

static int near_ranks(const struct shmwin_spanning *spanning)
{
    return spanning->local->hot.ranks;
}

static void complete_locally(const struct shmwin_spanning *spanning)
{
    SHMWIN_LOCAL(spanning, flush_all)(spanning->local->win);
}

static void forget_traffic(struct shmwin_spanning *spanning)
{
    for (int rank = 0; spanning->traffic && rank < spanning->ranks; rank++)
        atomic_store_explicit(&spanning->members[rank].traffic, 0, memory_order_relaxed);
    spanning->traffic = 0;
}

// A fence that closes an epoch cannot return anywhere before all ranks have come to it.
static int fence(int asserts, MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    complete_locally(spanning);
    int status = SHMWIN_INNER(spanning, fence)(asserts, spanning->inner);
    if (status != MPI_SUCCESS)
        return status;
    shmwin_presence_count_fence(&spanning->local->presences[spanning->local->rank]);
    spanning->is_in_fence = !(asserts & MPI_MODE_NOSUCCEED);
    shmwin_guard_await_for_loads(spanning);
    return MPI_SUCCESS;
}

static bool is_in_group(const struct shmwin_spanning *spanning, int near, MPI_Group group)
{
    int member = MPI_UNDEFINED;
    PMPI_Group_translate_ranks(shmwin_host_window_group(spanning->local->win), 1, &near, group,
                               &member);
    return member != MPI_UNDEFINED;
}

static int post(MPI_Group group, int asserts, MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int status = SHMWIN_INNER(spanning, post)(group, asserts, spanning->inner);
    for (int near = 0; status == MPI_SUCCESS && near < near_ranks(spanning); near++)
        if (!(asserts & MPI_MODE_NOCHECK) && is_in_group(spanning, near, group))
            shmwin_signal_post(&spanning->local->signals, near);
    return status;
}

// With MPI_MODE_NOCHECK no post need come, but a program may have made one without that assertion.
static void start_on(struct shmwin_spanning *spanning, int near, int asserts)
{
    struct shmwin_window *local = spanning->local;
    bool awaits_post = !(asserts & MPI_MODE_NOCHECK);
    if (!awaits_post)
        shmwin_signal_skip_post(&local->signals, near, &local->targets[near].post_parity);
    spanning->neighbours[near].access = awaits_post ? SHMWIN_NEAR_STARTED : SHMWIN_NEAR_OPEN;
}

static int start(MPI_Group group, int asserts, MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int status = SHMWIN_INNER(spanning, start)(group, asserts, spanning->inner);
    if (status != MPI_SUCCESS)
        return status;
    spanning->is_in_fence = false;
    for (int near = 0; near < near_ranks(spanning); near++)
        if (is_in_group(spanning, near, group))
            start_on(spanning, near, asserts);
    shmwin_guard_await_for_loads(spanning);
    return MPI_SUCCESS;
}

static void set_all_access(struct shmwin_spanning *spanning, enum shmwin_near_access access)
{
    for (int near = 0; near < near_ranks(spanning); near++)
        spanning->neighbours[near].access = (uint8_t)access;
}

// Posts that no access has waited for are consumed before the inner call. After it, the target may
// post again, and two posts could not be told apart.
static int complete(MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    for (int near = 0; near < near_ranks(spanning); near++)
        shmwin_guard_await_post(spanning, near);
    complete_locally(spanning);
    int status = SHMWIN_INNER(spanning, complete)(spanning->inner);
    if (status == MPI_SUCCESS)
        set_all_access(spanning, SHMWIN_NEAR_CLOSED);
    return status;
}

static int wait_for_origins(MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    return SHMWIN_INNER(spanning, wait)(spanning->inner);
}

static int test(MPI_Win win, int *flag)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    return SHMWIN_INNER(spanning, test)(spanning->inner, flag);
}

static int near_of(const struct shmwin_spanning *spanning, int rank)
{
    return (unsigned)rank < (unsigned)spanning->ranks ? spanning->members[rank].near : SHMWIN_FAR;
}

// Programs call a flush to wait for a lock, so the first flush after a lock must not be skipped.
static void note_lock(struct shmwin_spanning *spanning, int rank, int asserts,
                      enum shmwin_near_access access)
{
    int near = spanning->members[rank].near;
    if (!(asserts & MPI_MODE_NOCHECK))
        shmwin_mark_unflushed(spanning, rank);
    if (near == SHMWIN_FAR)
        return;
    spanning->neighbours[near].access =
        (uint8_t)(asserts & MPI_MODE_NOCHECK ? SHMWIN_NEAR_OPEN : access);
    shmwin_guard_await_for_loads_from(spanning, near);
}

static int locked(struct shmwin_spanning *spanning)
{
    spanning->locks++;
    spanning->is_in_fence = false;
    return MPI_SUCCESS;
}

static int lock(int lock_type, int rank, int asserts, MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int status = SHMWIN_INNER(spanning, lock)(lock_type, rank, asserts, spanning->inner);
    if (status == MPI_SUCCESS && (unsigned)rank < (unsigned)spanning->ranks)
        note_lock(spanning, rank, asserts, SHMWIN_NEAR_FRESH);
    return status == MPI_SUCCESS ? locked(spanning) : status;
}

static int lock_all(int asserts, MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int status = SHMWIN_INNER(spanning, lock_all)(asserts, spanning->inner);
    spanning->has_all_locks |= status == MPI_SUCCESS;
    for (int rank = 0; status == MPI_SUCCESS && rank < spanning->ranks; rank++)
        note_lock(spanning, rank, asserts, SHMWIN_NEAR_LOCKING);
    return status == MPI_SUCCESS ? locked(spanning) : status;
}

static int unlock(int rank, MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int near = near_of(spanning, rank);
    if (near != SHMWIN_FAR)
        SHMWIN_LOCAL(spanning, flush)(near, spanning->local->win);
    int status = SHMWIN_INNER(spanning, unlock)(rank, spanning->inner);
    if (status != MPI_SUCCESS)
        return status;
    if (near != SHMWIN_FAR)
        spanning->neighbours[near].access = SHMWIN_NEAR_CLOSED;
    spanning->locks--;
    return MPI_SUCCESS;
}

static int unlock_all(MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    complete_locally(spanning);
    int status = SHMWIN_INNER(spanning, unlock_all)(spanning->inner);
    if (status != MPI_SUCCESS)
        return status;
    set_all_access(spanning, SHMWIN_NEAR_CLOSED);
    forget_traffic(spanning);
    spanning->has_all_locks = false;
    spanning->locks--;
    return MPI_SUCCESS;
}

// A flush outside any lock goes to the inner window too, which decides whether that is an error.
static bool needs_inner_flush(const struct shmwin_spanning *spanning,
                              const _Atomic uint8_t *traffic)
{
    return *traffic || !spanning->locks;
}

// True if the caller has taken the mark, and must end the flush. Until then, other threads flush
// too.
static bool begin_flush(_Atomic uint8_t *traffic)
{
    return atomic_compare_exchange_strong(traffic, &(uint8_t){SHMWIN_UNFLUSHED}, SHMWIN_FLUSHING);
}

static int end_flush(_Atomic uint8_t *traffic, bool has_mark, int status)
{
    if (has_mark)
        *traffic &= (uint8_t)~SHMWIN_FLUSHING;
    return status;
}

// The local flush also serves as the memory fence, and runs MPI's progress for a loop of flushes.
SHMWIN_INLINE int flush_one(int rank, MPI_Win win, bool is_local)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int near = near_of(spanning, rank);
    bool is_rank = (unsigned)rank < (unsigned)spanning->ranks;
    int status = (is_local ? SHMWIN_LOCAL(spanning, flush_local)
                           : SHMWIN_LOCAL(spanning, flush))(near != SHMWIN_FAR ? near
                                                            : is_rank ? spanning->local->rank
                                                                      : rank,
                                                            spanning->local->win);
    if (!is_rank || !needs_inner_flush(spanning, &spanning->members[rank].traffic))
        return status;
    if (is_local)
        return SHMWIN_INNER(spanning, flush_local)(rank, spanning->inner);
    _Atomic uint8_t *traffic = &spanning->members[rank].traffic;
    bool has_mark = begin_flush(traffic);
    return end_flush(traffic, has_mark, SHMWIN_INNER(spanning, flush)(rank, spanning->inner));
}

static int flush(int rank, MPI_Win win)
{
    return flush_one(rank, win, false);
}

static int flush_local(int rank, MPI_Win win)
{
    return flush_one(rank, win, true);
}

static int flush_all(MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    complete_locally(spanning);
    if (!needs_inner_flush(spanning, &spanning->traffic))
        return MPI_SUCCESS;
    bool has_mark = begin_flush(&spanning->traffic);
    return end_flush(&spanning->traffic, has_mark,
                     SHMWIN_INNER(spanning, flush_all)(spanning->inner));
}

static int flush_local_all(MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    SHMWIN_LOCAL(spanning, flush_local_all)(spanning->local->win);
    return needs_inner_flush(spanning, &spanning->traffic)
               ? SHMWIN_INNER(spanning, flush_local_all)(spanning->inner)
               : MPI_SUCCESS;
}

static int sync_memory(MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    int status = SHMWIN_INNER(spanning, sync)(spanning->inner);
    SHMWIN_LOCAL(spanning, sync)(spanning->local->win);
    return status;
}

void shmwin_spanning_set_sync(shmwin_module *module)
{
    module->SHMWIN_SLOT(fence) = fence;
    module->SHMWIN_SLOT(post) = post;
    module->SHMWIN_SLOT(start) = start;
    module->SHMWIN_SLOT(complete) = complete;
    module->SHMWIN_SLOT(wait) = wait_for_origins;
    module->SHMWIN_SLOT(test) = test;
    module->SHMWIN_SLOT(lock) = lock;
    module->SHMWIN_SLOT(lock_all) = lock_all;
    module->SHMWIN_SLOT(unlock) = unlock;
    module->SHMWIN_SLOT(unlock_all) = unlock_all;
    module->SHMWIN_SLOT(flush) = flush;
    module->SHMWIN_SLOT(flush_local) = flush_local;
    module->SHMWIN_SLOT(flush_all) = flush_all;
    module->SHMWIN_SLOT(flush_local_all) = flush_local_all;
    module->SHMWIN_SLOT(sync) = sync_memory;
}
