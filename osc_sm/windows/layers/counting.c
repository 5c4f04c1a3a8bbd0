#include "osc_sm/windows/layers/counting.h"

#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/profile/blame.h"
#include "osc_sm/tools/profile/record.h"
#include "osc_sm/windows/layers/summary.h"
#include "shmem/sync/mutex.h"

// Reading the clock costs more than a short call does, so one in so many is timed.
enum {
    SAMPLE = 32,
    LONG_BYTES = 4096,
    LONGEST_SAMPLE_NS = 2000,
    SHORTEST_WAIT_NS = 2000,
    OPEN_EPOCHS = 16,
    // Global Arrays polls with millions of idle flushes. Beyond so many, they are only sampled.
    EXACT_FLUSHES = 100000,
    MOST_SKIPPED_BITS = 8,
};

// An epoch, for the timeline. Of locks that meet in one slot, the earlier is left out.
struct epoch {
    uint64_t start_ns;
    uint32_t row;
};

struct counting {
    struct shmwin_layer layer;
    struct shmwin_tally *own; // NULL without the report
    bool profiles;
    atomic_bool has_queued;        // ever, so that a flush may wait
    uint32_t skipped, skipped_row; // the flushes that were let go unseen, and the last one seen
    uint32_t record;
    struct epoch access, exposure, locks[OPEN_EPOCHS];
};

static _Thread_local uint32_t dice = 1;

static void add(const struct counting *counting, enum shmwin_counter counter, uint64_t amount)
{
    if (counting->own)
        shmwin_tally_add(counting->own, counter, amount);
}

static struct shmwin_tally *tallies_of(const struct shmwin_window *window)
{
    return (struct shmwin_tally *)(void *)window->tallies;
}

static int job_rank(const struct shmwin_window *window, int rank)
{
    return rank < 0 || rank >= window->hot.ranks
               ? SHMWIN_NOBODY
               : shmwin_host_job_rank(shmwin_host_window_group(window->win), rank);
}

static bool is_wanted(const struct shmwin_window *window)
{
    (void)window;
    return shmwin_settings[SHMWIN_SETTING_REPORT] || shmwin_is_profiling();
}

static void create(struct shmwin_layer *layer, struct shmwin_window *window)
{
    struct counting *counting = (struct counting *)layer;
    counting->own =
        shmwin_settings[SHMWIN_SETTING_REPORT] ? &tallies_of(window)[window->rank] : NULL;
    add(counting, SHMWIN_HUGE_BYTES, window->huge_bytes);
    counting->profiles = shmwin_is_profiling();
    counting->record = window->record;
}

static void stop_skipping(struct counting *counting, struct shmwin_window *window)
{
    if (!counting->skipped)
        return;
    shmwin_record_unseen(counting->skipped_row, counting->skipped - window->unseen_flushes);
    counting->skipped = shmwin_layer_skip_flushes(&counting->layer, window, 0);
}

static void summarize(struct shmwin_layer *layer, struct shmwin_window *window)
{
    struct counting *counting = (struct counting *)layer;
    stop_skipping(counting, window);
    if (counting->own && window->rank == 0)
        shmwin_summary_note(window, tallies_of(window));
}

// By chance, since a program's calls come in patterns.
static uint32_t roll(void)
{
    return dice = dice * 1664525 + 1013904223;
}

// For how many calls this one's time stands; 0 if it is not timed.
static unsigned weigh(const struct counting *counting, bool is_long)
{
    return is_long ? 1 : counting->profiles && roll() < UINT32_MAX / SAMPLE ? SAMPLE : 0;
}

// The profile's own work counts, as it does in the run's time; but unseen calls did not have it.
static void begin(const struct counting *counting, struct shmwin_measure *measure, unsigned weight)
{
    measure->start_ns = weight ? shmwin_now_ns() : 0;
    measure->window = counting->record;
    measure->site = counting->profiles ? shmwin_caller() : 0;
    if (measure->unseen) {
        uint64_t before = shmwin_now_ns(), now = shmwin_now_ns();
        measure->start_ns = now + (now - before);
    }
}

// An interruption is not one of a sample's like.
static void end(struct shmwin_measure *measure, unsigned weight)
{
    if (!weight)
        return;
    uint64_t now = shmwin_now_ns();
    measure->start_ns = shmwin_min(measure->start_ns, now);
    uint64_t ns = now - measure->start_ns;
    measure->ns = ns + (weight - 1) * shmwin_min(ns, LONGEST_SAMPLE_NS);
}

// For a flush that cannot wait. Returns how many went unseen before it.
static uint32_t skip_flushes(struct counting *counting, struct shmwin_window *window)
{
    static uint32_t seen;
    if (*shmwin_threads_in_use || (seen < EXACT_FLUSHES && ++seen))
        return 0;
    uint32_t unseen = counting->skipped;
    counting->skipped =
        shmwin_layer_skip_flushes(&counting->layer, window, roll() >> (32 - MOST_SKIPPED_BITS));
    return unseen;
}

static void note_queued(struct counting *counting, struct shmwin_window *window)
{
    add(counting, SHMWIN_QUEUED_CALLS, 1);
    atomic_store_explicit(&counting->has_queued, true, memory_order_relaxed);
    stop_skipping(counting, window);
}

static int operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    struct counting *counting = (struct counting *)layer;
    const struct shmwin_call *call = operation->call;
    struct shmwin_measure measure = {
        .call = call->name,
        .kind = shmwin_action_copies(call->action) ? SHMWIN_ROW_MOVE : SHMWIN_ROW_UPDATE,
        .bytes = operation->target.bytes,
        .is_queued = operation->route && operation->route != &shmwin_direct_route};
    add(counting,
        call->action == SHMWIN_PUT   ? SHMWIN_PUTS
        : call->action == SHMWIN_GET ? SHMWIN_GETS
                                     : SHMWIN_ACCUMULATES,
        1);
    add(counting, SHMWIN_BYTES, measure.bytes);
    if (measure.is_queued)
        note_queued(counting, call->window);
    if (!counting->profiles)
        return shmwin_layers_operate(layer->below, operation);
    unsigned weight = weigh(counting, measure.is_queued || measure.bytes >= LONG_BYTES);
    begin(counting, &measure, weight);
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

// Returns the rank that holds the lock, if the call is for one.
static int announce(const struct shmwin_sync *sync, uint64_t now)
{
    const struct shmwin_window *window = sync->window;
    if (sync->kind == SHMWIN_SYNC_FENCE)
        shmwin_blame_arrive(window, (window->presences[window->rank].fences + 1) % 2, now);
    else if (sync->kind == SHMWIN_SYNC_POST || sync->kind == SHMWIN_SYNC_COMPLETE)
        shmwin_blame_arrive(window,
                            sync->kind == SHMWIN_SYNC_POST ? SHMWIN_AT_POST : SHMWIN_AT_COMPLETE,
                            shmwin_now_ns());
    else if (sync->kind == SHMWIN_SYNC_LOCK_ALL ||
             (sync->kind == SHMWIN_SYNC_LOCK && sync->rank >= 0))
        return shmwin_lock_find_blocker(
            &window->hot.locks, sync->kind == SHMWIN_SYNC_LOCK ? sync->rank : window->hot.ranks,
            sync->lock_type == MPI_LOCK_EXCLUSIVE);
    return SHMWIN_NOBODY;
}

static void blame(struct shmwin_measure *measure, const struct shmwin_sync *sync, int culprit)
{
    const struct shmwin_window *window = sync->window;
    uint64_t since = measure->start_ns, waited = culprit >= 0 ? measure->ns : 0;
    if (measure->kind == SHMWIN_ROW_MEET && measure->ns >= SHORTEST_WAIT_NS)
        waited =
            sync->kind == SHMWIN_SYNC_FENCE
                ? shmwin_blame_latest(window, NULL, window->presences[window->rank].fences % 2,
                                      since, &culprit)
            : sync->kind == SHMWIN_SYNC_START
                ? shmwin_blame_latest(window, &window->start_group, SHMWIN_AT_POST, since, &culprit)
                : shmwin_blame_latest(window, &window->post_group, SHMWIN_AT_COMPLETE, since,
                                      &culprit);
    measure->waited_ns = shmwin_min(waited, measure->ns);
    measure->peer = job_rank(window, culprit);
}

static void follow_epochs(struct counting *counting, const struct shmwin_sync *sync, uint32_t row)
{
    enum shmwin_sync_kind kind = sync->kind;
    bool is_of_lock = kind == SHMWIN_SYNC_LOCK || kind == SHMWIN_SYNC_UNLOCK;
    bool is_exposure = kind == SHMWIN_SYNC_POST || kind == SHMWIN_SYNC_WAIT ||
                       (kind == SHMWIN_SYNC_TEST && *sync->flag);
    if (kind >= SHMWIN_SYNC_FLUSH && !is_exposure)
        return;
    struct epoch *epoch = is_of_lock    ? &counting->locks[(unsigned)sync->rank % OPEN_EPOCHS]
                          : is_exposure ? &counting->exposure
                                        : &counting->access;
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

static int synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync)
{
    struct counting *counting = (struct counting *)layer;
    bool may_wait = sync->kind < SHMWIN_SYNC_COMPLETE ||
                    (sync->kind < SHMWIN_SYNC_POST && counting->has_queued);
    struct shmwin_measure measure = {.call = shmwin_sync_name(sync->kind),
                                     .kind = kind_of(sync->kind),
                                     .is_queued = may_wait && sync->kind >= SHMWIN_SYNC_COMPLETE};
    bool is_idle_flush =
        !may_wait && measure.kind == SHMWIN_ROW_FLUSH && sync->kind >= SHMWIN_SYNC_FLUSH;
    if (counting->profiles && is_idle_flush)
        measure.unseen = skip_flushes(counting, sync->window);
    unsigned weight = measure.unseen ? measure.unseen + 1 : weigh(counting, may_wait);
    begin(counting, &measure, weight);
    if (counting->profiles && sync->kind < SHMWIN_SYNC_COMPLETE)
        shmwin_record_entry(&measure);
    int holder = counting->profiles ? announce(sync, measure.start_ns) : SHMWIN_NOBODY;
    int status = shmwin_layers_synchronize(layer->below, sync);
    end(&measure, weight);
    if (may_wait)
        add(counting, SHMWIN_WAIT_NS, measure.ns);
    if (counting->profiles && status == MPI_SUCCESS) {
        blame(&measure, sync, holder);
        uint32_t row = shmwin_record_call(&measure);
        if (is_idle_flush && counting->skipped)
            counting->skipped_row = row;
        follow_epochs(counting, sync, row);
    }
    return status;
}

const struct shmwin_layer_class shmwin_counting_layer = {.bytes = sizeof(struct counting),
                                                         .is_wanted = is_wanted,
                                                         .create = create,
                                                         .free = summarize,
                                                         .operate = operate,
                                                         .synchronize = synchronize};
