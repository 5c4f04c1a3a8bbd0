#include "osc_sm/tools/profile/profiling.h"

#include "osc_sm/runtime/host/alloc_mem.h"
#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/windows.h"
#include "osc_sm/tools/profile/blame.h"
#include "osc_sm/tools/profile/pages.h"
#include "osc_sm/tools/profile/record.h"
#include "osc_sm/windows/route/attach.h"
#include "shmem/sync/mutex.h"

enum {
    // Reading the clock costs more than a short call does, so only one in so many is timed.
    SAMPLE = 32,
    LONG_BYTES = 4096,
    LONGEST_SAMPLE_NS = 2000,
    // Global Arrays polls with millions of flushes that have nothing to wait for. After so many, a
    // random number of them is skipped between two that are measured.
    EXACT_FLUSHES = 100000,
    MOST_SKIPPED_BITS = 8,
    OPEN_EPOCHS = 16,
};

// A window's turns for shmwin_meeting. Its fences follow.
enum { POST_TURN, COMPLETE_TURN, FIRST_FENCE_TURN };

// An epoch, for the timeline. Of two open locks that hash to one slot, the earlier is left out.
struct epoch {
    uint64_t start_ns;
    uint32_t row;
};

struct profiling {
    struct shmwin_layer layer;
    atomic_bool has_queued;        // ever, so that a flush may wait
    uint32_t skipped, skipped_row; // the flushes to skip, and the row of the last measured
    uint32_t skips_left;
    uint32_t record;
    uint64_t fences;
    int (*free_window)(MPI_Win win);
    struct epoch access, exposure, locks[OPEN_EPOCHS];
};

static _Thread_local uint32_t dice = 1;

static int job_rank(const struct shmwin_window *window, int rank)
{
    return rank < 0 || rank >= window->hot.ranks
               ? SHMWIN_NOBODY
               : shmwin_host_job_rank(shmwin_host_window_group(window->win), rank);
}

static bool is_wanted(const struct shmwin_window *window)
{
    (void)window;
    return shmwin_is_profiling();
}

static void stop_skipping(struct profiling *profiling)
{
    if (!profiling->skipped)
        return;
    shmwin_record_unseen(profiling->skipped_row, profiling->skipped - profiling->skips_left);
    profiling->skipped = profiling->skips_left = 0;
}

static struct profiling *profiling_of(MPI_Win win)
{
    return (struct profiling *)shmwin_layer_of(shmwin_window_of(win), &shmwin_profiling_layer);
}

static int time_free(MPI_Win win)
{
    struct profiling *profiling = profiling_of(win);
    uint32_t record = profiling->record;
    uint64_t start_ns = shmwin_now_ns();
    stop_skipping(profiling);
    int status = profiling->free_window(win);
    if (status == MPI_SUCCESS && !shmwin_host_is_finalizing())
        shmwin_record_life("MPI_Win_free", record, start_ns);
    return status;
}

static int attach(MPI_Win win, void *base, size_t size)
{
    if (shmwin_host_is_from_alloc_mem(base))
        shmwin_journal->window[profiling_of(win)->record].is_from_alloc_mem = true;
    return shmwin_attach(win, base, size);
}

static void create(struct shmwin_layer *layer, struct shmwin_window *window)
{
    struct profiling *profiling = (struct profiling *)layer;
    profiling->record = shmwin_journal_window(window->flavor);
    profiling->free_window = window->module.SHMWIN_SLOT(free);
    window->module.SHMWIN_SLOT(free) = time_free;
    window->module.SHMWIN_SLOT(win_attach) = attach;
}

// Samples are taken at random, since a program's calls come in patterns.
static uint32_t roll(void)
{
    return dice = dice * 1664525 + 1013904223;
}

// For how many calls this one's time stands; 0 if it is not timed.
static unsigned weigh(bool is_long)
{
    return is_long ? 1 : roll() < UINT32_MAX / SAMPLE ? SAMPLE : 0;
}

// A sample that is very long was probably interrupted, so the calls that it stands for get less.
static uint64_t scale(uint64_t ns, unsigned weight)
{
    return ns + (weight - 1) * shmwin_min(ns, LONGEST_SAMPLE_NS);
}

// Finding the call site takes longer than a short call, so its time is kept apart. A call's time
// includes one reading of the clock, which is about what recording it costs. The skipped flushes
// are not recorded, so one that stands for them starts that much later.
static void begin(const struct profiling *profiling, struct shmwin_measure *measure,
                  unsigned weight)
{
    uint64_t entered = weight ? shmwin_now_ns() : 0;
    measure->window = profiling->record;
    measure->site = shmwin_caller();
    if (!weight)
        return;
    uint64_t found = shmwin_now_ns(), now = shmwin_now_ns();
    uint64_t clock_ns = shmwin_min(now - found, found - entered);
    measure->unwinding_ns = scale(found - entered - clock_ns, measure->unseen ? 1 : weight);
    measure->start_ns = measure->unseen ? now + clock_ns : now;
}

static void end(struct shmwin_measure *measure, unsigned weight)
{
    if (!weight)
        return;
    uint64_t now = shmwin_now_ns();
    measure->start_ns = shmwin_min(measure->start_ns, now);
    measure->ns = scale(now - measure->start_ns, weight);
}

// For a flush that cannot wait. Returns how many were skipped before it.
static uint32_t skip_flushes(struct profiling *profiling)
{
    static uint32_t seen;
    if (*shmwin_threads_in_use || (seen < EXACT_FLUSHES && ++seen))
        return 0;
    uint32_t unseen = profiling->skipped;
    profiling->skipped = profiling->skips_left = roll() >> (32 - MOST_SKIPPED_BITS);
    return unseen;
}

static int operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    struct profiling *profiling = (struct profiling *)layer;
    const struct shmwin_call *call = operation->call;
    struct shmwin_measure measure = {.call = call->name,
                                     .kind = shmwin_action_copies(call->action) ? SHMWIN_ROW_MOVE
                                                                                : SHMWIN_ROW_UPDATE,
                                     .bytes = operation->target.bytes,
                                     .fetches = shmwin_action_fetches(call->action),
                                     .is_queued = shmwin_operation_is_queued(operation)};
    if (measure.is_queued) {
        atomic_store_explicit(&profiling->has_queued, true, memory_order_relaxed);
        stop_skipping(profiling);
    }
    unsigned weight = weigh(measure.is_queued || measure.bytes >= LONG_BYTES);
    begin(profiling, &measure, weight);
    int status = shmwin_layers_operate(layer->below, operation);
    end(&measure, weight);
    measure.peer = job_rank(call->window, call->rank);
    shmwin_record_call(&measure);
    return status;
}

static enum shmwin_row_kind kind_of(enum shmwin_sync_kind kind)
{
    if (kind <= SHMWIN_SYNC_LOCK_ALL)
        return kind <= SHMWIN_SYNC_WAIT ? SHMWIN_ROW_MEET : SHMWIN_ROW_LOCK;
    return kind > SHMWIN_SYNC_COMPLETE && kind < SHMWIN_SYNC_POST ? SHMWIN_ROW_FLUSH
                                                                  : SHMWIN_ROW_OTHER;
}

static uint64_t meeting_at(const struct shmwin_window *window, uint64_t turn)
{
    return shmwin_meeting(window->segment->id, turn);
}

static void announce(struct profiling *profiling, const struct shmwin_sync *sync, uint64_t now)
{
    if (sync->kind == SHMWIN_SYNC_FENCE)
        shmwin_blame_arrive(meeting_at(sync->window, FIRST_FENCE_TURN + profiling->fences), now);
    else if (sync->kind == SHMWIN_SYNC_POST)
        shmwin_blame_arrive(meeting_at(sync->window, POST_TURN), shmwin_now_ns());
    else if (sync->kind == SHMWIN_SYNC_COMPLETE)
        shmwin_blame_arrive(meeting_at(sync->window, COMPLETE_TURN), shmwin_now_ns());
}

// Who holds the lock that the call is about to take, if anybody.
static int find_holder(const struct shmwin_sync *sync)
{
    const struct shmwin_window *window = sync->window;
    if (sync->kind != SHMWIN_SYNC_LOCK_ALL && (sync->kind != SHMWIN_SYNC_LOCK || sync->rank < 0))
        return SHMWIN_NOBODY;
    int target = sync->kind == SHMWIN_SYNC_LOCK ? sync->rank : window->hot.ranks;
    return job_rank(window, shmwin_lock_find_blocker(&window->hot.locks, target,
                                                     sync->lock_type == MPI_LOCK_EXCLUSIVE));
}

// `party` is NULL for all ranks.
static void blame_latest(struct shmwin_measure *measure, const struct shmwin_window *window,
                         const struct shmwin_party *party, uint64_t turn)
{
    int count = !shmwin_blame_is_due(measure) ? 0 : party ? party->count : window->hot.ranks;
    for (int i = 0; i < count; i++)
        shmwin_blame_consider(measure, meeting_at(window, turn),
                              job_rank(window, party ? party->ranks[i] : i));
}

static void blame(struct profiling *profiling, struct shmwin_measure *measure,
                  const struct shmwin_sync *sync)
{
    const struct shmwin_window *window = sync->window;
    if (sync->kind == SHMWIN_SYNC_FENCE)
        blame_latest(measure, window, NULL, FIRST_FENCE_TURN + profiling->fences++);
    else if (sync->kind == SHMWIN_SYNC_START)
        blame_latest(measure, window, &window->start_group, POST_TURN);
    else if (sync->kind == SHMWIN_SYNC_WAIT)
        blame_latest(measure, window, &window->post_group, COMPLETE_TURN);
    else if (measure->peer != SHMWIN_NOBODY) // the holder of a lock
        measure->waited_ns = measure->ns;
}

static void follow_epochs(struct profiling *profiling, const struct shmwin_sync *sync, uint32_t row)
{
    enum shmwin_sync_kind kind = sync->kind;
    bool is_of_lock = kind == SHMWIN_SYNC_LOCK || kind == SHMWIN_SYNC_UNLOCK;
    bool is_exposure = kind == SHMWIN_SYNC_POST || kind == SHMWIN_SYNC_WAIT ||
                       (kind == SHMWIN_SYNC_TEST && *sync->flag);
    if (kind >= SHMWIN_SYNC_FLUSH && !is_exposure)
        return;
    struct epoch *epoch = is_of_lock    ? &profiling->locks[(unsigned)sync->rank % OPEN_EPOCHS]
                          : is_exposure ? &profiling->exposure
                                        : &profiling->access;
    bool opens = kind == SHMWIN_SYNC_POST ||
                 (kind <= SHMWIN_SYNC_LOCK_ALL && !is_exposure &&
                  !(kind == SHMWIN_SYNC_FENCE && sync->asserts & MPI_MODE_NOSUCCEED));
    shmwin_mutex_lock(&sync->window->mutex);
    if (!opens || kind == SHMWIN_SYNC_FENCE)
        shmwin_record_epoch(epoch->row,
                            is_of_lock ? job_rank(sync->window, sync->rank) : SHMWIN_NOBODY,
                            epoch->start_ns);
    *epoch = (struct epoch){
        opens && shmwin_journal->events < SHMWIN_MOST_EVENTS ? shmwin_now_ns() : 0, row};
    shmwin_mutex_unlock(&sync->window->mutex);
}

SHMWIN_NOINLINE static int measure_sync(struct shmwin_layer *layer, const struct shmwin_sync *sync)
{
    struct profiling *profiling = (struct profiling *)layer;
    bool may_wait = shmwin_sync_may_wait(sync->kind, profiling->has_queued);
    struct shmwin_measure measure = {.call = shmwin_sync_name(sync->kind),
                                     .kind = kind_of(sync->kind),
                                     .is_queued = may_wait && sync->kind >= SHMWIN_SYNC_COMPLETE};
    bool is_idle_flush = !may_wait && shmwin_sync_is_flush(sync->kind);
    if (is_idle_flush)
        measure.unseen = skip_flushes(profiling);
    unsigned weight = measure.unseen ? measure.unseen + 1 : weigh(may_wait);
    begin(profiling, &measure, weight);
    if (sync->kind < SHMWIN_SYNC_COMPLETE)
        shmwin_record_entry(&measure);
    announce(profiling, sync, measure.start_ns);
    measure.peer = find_holder(sync);
    int status = shmwin_layers_synchronize(layer->below, sync);
    end(&measure, weight);
    if (status == MPI_SUCCESS) {
        blame(profiling, &measure, sync);
        uint32_t row = shmwin_record_call(&measure);
        if (is_idle_flush && profiling->skipped)
            profiling->skipped_row = row;
        follow_epochs(profiling, sync, row);
        if (sync->kind == SHMWIN_SYNC_FENCE)
            shmwin_pages_look_for_filled();
    }
    return status;
}

static int synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync)
{
    struct profiling *profiling = (struct profiling *)layer;
    if (!profiling->skips_left || !shmwin_sync_is_flush(sync->kind))
        return measure_sync(layer, sync);
    profiling->skips_left--;
    return shmwin_layers_synchronize(layer->below, sync);
}

const struct shmwin_layer_class shmwin_profiling_layer = {.bytes = sizeof(struct profiling),
                                                          .is_wanted = is_wanted,
                                                          .create = create,
                                                          .operate = operate,
                                                          .synchronize = synchronize};
