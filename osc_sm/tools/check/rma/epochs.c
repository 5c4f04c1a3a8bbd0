#include "osc_sm/tools/check/rma/epochs.h"

#include "osc_sm/tools/check/accesses/bounds.h"
#include "osc_sm/tools/check/accesses/freed.h"
#include "osc_sm/tools/check/accesses/pending.h"
#include "osc_sm/tools/check/accesses/polls.h"
#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/check/sampling/section.h"
#include "osc_sm/tools/journal/caller.h"

enum { ALL_RANKS = -1 };

static void release(const struct shmwin_watched *watched, unsigned edge, int rank)
{
    shmwin_clock_release(shmwin_own_clock(), shmwin_edge_of(watched, edge, rank));
}

static void acquire(const struct shmwin_watched *watched, unsigned edge, int rank)
{
    shmwin_clock_acquire(shmwin_own_clock(), shmwin_edge_of(watched, edge, rank));
}

static bool is_rank(const struct shmwin_watched *watched, int rank)
{
    return rank >= 0 && rank < watched->window->hot.ranks;
}

static void complete(struct shmwin_watched *watched, const struct shmwin_sync *sync)
{
    enum shmwin_sync_kind kind = sync->kind;
    bool is_local = kind == SHMWIN_SYNC_FLUSH_LOCAL || kind == SHMWIN_SYNC_FLUSH_LOCAL_ALL;
    if (kind == SHMWIN_SYNC_UNLOCK || kind == SHMWIN_SYNC_FLUSH ||
        kind == SHMWIN_SYNC_FLUSH_LOCAL) {
        if (is_rank(watched, sync->rank))
            shmwin_pending_end(watched, sync->rank, is_local, 0);
    } else if (kind == SHMWIN_SYNC_FENCE ||
               (kind >= SHMWIN_SYNC_COMPLETE && kind < SHMWIN_SYNC_POST)) {
        for (int rank = 0; rank < watched->window->hot.ranks; rank++)
            shmwin_pending_end(watched, rank, is_local, 0);
    }
}

static void report_assertion(const struct shmwin_watched *watched,
                             enum shmwin_verdict_of_check missing,
                             struct shmwin_party_to_race earlier, uint32_t site)
{
    shmwin_finding_add(shmwin_finding_of(watched->record, missing, earlier,
                                         shmwin_own_party(SHMWIN_ASSERTION, site)));
}

static struct shmwin_strip holds_of(const struct shmwin_watched *watched, int rank)
{
    return rank == ALL_RANKS
               ? (struct shmwin_strip){0, SHMWIN_CELL_BYTES, 1, (size_t)watched->window->hot.ranks}
               : (struct shmwin_strip){(uintptr_t)rank * SHMWIN_CELL_BYTES, 0, 1, 1};
}

static struct shmwin_access *hold_of(struct shmwin_watched *watched, int rank)
{
    return rank == ALL_RANKS ? &watched->hold_all : &watched->targets[rank].hold;
}

// A lock with MPI_MODE_NOCHECK is none, and gives no order.
static void lock(struct shmwin_watched *watched, const struct shmwin_sync *sync, int rank,
                 uint32_t site)
{
    bool is_exclusive = rank != ALL_RANKS && sync->lock_type == MPI_LOCK_EXCLUSIVE,
         is_lone = sync->asserts & MPI_MODE_NOCHECK;
    if (!is_lone)
        acquire(watched, rank == ALL_RANKS ? SHMWIN_EDGE_ANY_WRITER : SHMWIN_EDGE_WRITERS, rank);
    if (!is_lone && is_exclusive) {
        acquire(watched, SHMWIN_EDGE_READERS, rank);
        acquire(watched, SHMWIN_EDGE_ALL_READERS, rank);
    }
    if (rank == watched->window->rank && !shmwin_runtime->is_instrumented)
        acquire(watched, SHMWIN_EDGE_INBOUND, rank);
    struct shmwin_access *hold = hold_of(watched, rank);
    if (hold->is_pending)
        return;
    *hold = shmwin_access_by_us(
        (is_lone ? SHMWIN_LONE_SHARED_HOLD : SHMWIN_SHARED_HOLD) + is_exclusive, site);
    hold->is_pending = true;
    shmwin_shadow_enter(&watched->holds, holds_of(watched, rank), *hold, shmwin_own_clock());
    watched->has_shared_lock = rank != ALL_RANKS && !is_exclusive;
}

static void unlock(struct shmwin_watched *watched, int rank)
{
    struct shmwin_access *hold = hold_of(watched, rank);
    if (hold->is_pending)
        shmwin_shadow_end(&watched->holds, holds_of(watched, rank), *hold, shmwin_own_clock());
    if (hold->kind == SHMWIN_SHARED_HOLD)
        release(watched, rank == ALL_RANKS ? SHMWIN_EDGE_ALL_READERS : SHMWIN_EDGE_READERS, rank);
    if (hold->kind == SHMWIN_EXCLUSIVE_HOLD) {
        release(watched, SHMWIN_EDGE_WRITERS, rank);
        release(watched, SHMWIN_EDGE_ANY_WRITER, rank);
    }
    hold->is_pending = watched->has_shared_lock = false;
}

// Peers read these only after the call itself has let them go on.
static void expose(struct shmwin_watched *watched, unsigned edge, int asserts, uint32_t site)
{
    int rank = watched->window->rank;
    watched->notes[rank].no_put[edge] = asserts & MPI_MODE_NOPUT ? site : 0;
    if (edge == SHMWIN_EDGE_POST) {
        watched->notes[rank].post = site;
        shmwin_clock_stamp(shmwin_own_clock());
    }
    release(watched, edge, rank);
}

static void start(const struct shmwin_watched *watched, const struct shmwin_sync *sync,
                  uint32_t site)
{
    const struct shmwin_party *party = &watched->window->start_group;
    for (int i = 0; sync->asserts & MPI_MODE_NOCHECK && i < party->count; i++) {
        int rank = party->ranks[i], poster = watched->targets[rank].job_rank;
        if (shmwin_edge_of(watched, SHMWIN_EDGE_POST, rank)[poster] >
            shmwin_own_clock()->times[poster])
            report_assertion(
                watched, SHMWIN_FALSE_NOCHECK,
                (struct shmwin_party_to_race){poster, watched->notes[rank].post, SHMWIN_ASSERTION},
                site);
    }
    for (int i = 0; i < party->count; i++)
        acquire(watched, SHMWIN_EDGE_POST, party->ranks[i]);
}

void shmwin_check_before_sync(struct shmwin_watched *watched, const struct shmwin_sync *sync,
                              uint32_t site)
{
    const struct shmwin_window *window = watched->window;
    if (sync->kind == SHMWIN_SYNC_MEMORY)
        shmwin_check_enter_sync();
    else
        shmwin_check_enter();
    shmwin_order_threads();
    shmwin_ending_site = site;
    if (sync->kind == SHMWIN_SYNC_FENCE && sync->asserts & MPI_MODE_NOPRECEDE &&
        shmwin_pending_any(watched))
        report_assertion(watched, SHMWIN_FALSE_NOPRECEDE,
                         shmwin_party_of(shmwin_pending_any(watched)), site);
    complete(watched, sync);
    shmwin_clock_fence(shmwin_own_clock());
    shmwin_order_threads();
    if (sync->kind == SHMWIN_SYNC_FENCE)
        shmwin_polls_reset();
    else
        shmwin_polls_note_completion();
    if (sync->kind == SHMWIN_SYNC_FENCE)
        expose(watched, SHMWIN_EDGE_FENCE + (watched->fences + 1) % 2, sync->asserts, site);
    else if (sync->kind == SHMWIN_SYNC_POST)
        expose(watched, SHMWIN_EDGE_POST, sync->asserts, site);
    else if (sync->kind == SHMWIN_SYNC_UNLOCK_ALL ||
             (sync->kind == SHMWIN_SYNC_UNLOCK && is_rank(watched, sync->rank)))
        unlock(watched, sync->kind == SHMWIN_SYNC_UNLOCK ? sync->rank : ALL_RANKS);
    else if (sync->kind == SHMWIN_SYNC_MEMORY && !shmwin_runtime->is_instrumented)
        release(watched, SHMWIN_EDGE_MEMORY, 0);
    for (int i = 0;
         sync->kind == SHMWIN_SYNC_COMPLETE && window->started && i < window->start_group.count;
         i++)
        release(watched, SHMWIN_EDGE_COMPLETE, window->start_group.ranks[i]);
    shmwin_order_publish();
    shmwin_check_leave();
}

// A program whose loads we do not see may have been polling a flag, which a put or a store has set.
// Sampling tells whether it can have been a store.
static void assume_polling(const struct shmwin_watched *watched)
{
    const struct shmwin_window *window = watched->window;
    acquire(watched, SHMWIN_EDGE_INBOUND, window->rank);
    if (window->flavor == MPI_WIN_FLAVOR_SHARED &&
        (!shmwin_runtime->is_sampling || shmwin_is_in_doubt()))
        acquire(watched, SHMWIN_EDGE_MEMORY, 0);
}

void shmwin_check_after_sync(struct shmwin_watched *watched, const struct shmwin_sync *sync,
                             uint32_t site)
{
    const struct shmwin_window *window = watched->window;
    shmwin_check_enter();
    watched->fences += sync->kind == SHMWIN_SYNC_FENCE;
    for (int rank = 0; sync->kind == SHMWIN_SYNC_FENCE && rank < window->hot.ranks; rank++)
        acquire(watched, SHMWIN_EDGE_FENCE + watched->fences % 2, rank);
    if (sync->kind == SHMWIN_SYNC_START)
        start(watched, sync, site);
    else if (sync->kind == SHMWIN_SYNC_WAIT || (sync->kind == SHMWIN_SYNC_TEST && *sync->flag))
        acquire(watched, SHMWIN_EDGE_COMPLETE, window->rank);
    else if (sync->kind == SHMWIN_SYNC_LOCK_ALL ||
             (sync->kind == SHMWIN_SYNC_LOCK && is_rank(watched, sync->rank)))
        lock(watched, sync, sync->kind == SHMWIN_SYNC_LOCK ? sync->rank : ALL_RANKS, site);
    else if (sync->kind == SHMWIN_SYNC_MEMORY && !shmwin_runtime->is_instrumented)
        assume_polling(watched);
    shmwin_clock_fence(shmwin_own_clock());
    shmwin_order_threads();
    shmwin_check_leave();
}

void shmwin_check_free(struct shmwin_watched *watched)
{
    uint32_t site = shmwin_caller();
    shmwin_check_enter();
    shmwin_clock_fence(shmwin_own_clock());
    release(watched, SHMWIN_EDGE_FREE, 0);
    shmwin_order_publish();
    shmwin_check_leave();
    shmwin_barrier_pass(&watched->window->barrier);
    shmwin_check_enter();
    shmwin_sampling_remove(watched);
    shmwin_bounds_inspect(watched);
    shmwin_freed_window(watched, site);
    acquire(watched, SHMWIN_EDGE_FREE, 0);
    shmwin_clock_fence(shmwin_own_clock());
    shmwin_check_leave();
}
