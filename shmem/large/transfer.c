#include "shmem/large/transfer.h"

#include "shmem/data/choice.h"
#include "shmem/memory/machine.h"
#include "shmem/sync/wait.h"

enum {
    CACHE_PARTS_TO_STREAM = 4, // what takes less of the last cache is of use there to its reader
    TRIES = 4,                 // in vain before a pause; the first ones move lines between caches
    LONGEST_PAUSE = 1024,      // transfers
    NOTICEABLE_NS = 50000,     // asking for help in vain shows in a transfer that takes less
};

// The lane's second copy holds up a target that is sending, which the origin's clock does not show.
#define CROSSING_LANE_WEIGHT 1.2f

// Those of mapped memory in long blocks have the number of their action; the last two add it.
enum kind {
    MAPPED_UPDATE = SHMWIN_UPDATE,
    STRIDED,
    QUEUED,
    CROSSING = QUEUED + SHMWIN_UPDATE + 1, // queued, to a target that is sending too
    KINDS = CROSSING + SHMWIN_UPDATE + 1,
};
enum queued_way { BY_LANE, BY_STREAMED_LANE, BY_KERNEL };

// What a thread has learnt of one kind and size of transfer.
struct experience {
    struct shmwin_choice choice;
    struct asking {
        uint16_t misses, pause, to_skip;
    } asking[2]; // for help that needs no process_vm_*, and for help that does
};

static _Thread_local struct experience experiences[KINDS][SHMWIN_SIZE_CLASSES];

_Atomic unsigned long long shmwin_helped_bytes;

static bool may_get_help(const struct shmwin_board *board, const struct shmwin_large *large,
                         const struct shmwin_whereabouts *where)
{
    bool is_forced = board->help == SHMWIN_HELP_FORCED;
    if (board->help == SHMWIN_HELP_NEVER || board->ranks == 1 || !shmwin_fits_a_task(large) ||
        (shmwin_range_is_private(&where->far) && where->target == board->rank) ||
        (!is_forced && (large->bytes < SHMWIN_LARGE_MAPPED || shmwin_wait_is_crowded())))
        return false;
    return !shmwin_range_is_private(&where->near) ||
           (board->may_use_kernel &&
            (is_forced || (shmwin_suits_kernel(&large->near) && shmwin_suits_kernel(&large->far))));
}

static void note_outcome(struct asking *asking, bool was_in_vain)
{
    if (!was_in_vain) {
        *asking = (struct asking){0};
    } else if (++asking->misses % TRIES == 0) {
        asking->pause = (uint16_t)shmwin_min(2U * asking->pause + TRIES, LONGEST_PAUSE);
        asking->to_skip = asking->pause;
    }
}

// Returns the bytes that others have done.
static size_t carry_out(struct shmwin_board *board, const struct shmwin_large *large,
                        const struct shmwin_whereabouts *where, struct experience *experience,
                        const struct shmwin_worker *worker, uint64_t *idle_ns)
{
    struct asking *asking = &experience->asking[shmwin_range_is_private(&where->near)];
    bool asks = board->help == SHMWIN_HELP_FORCED || (worker->cost > 0 && !asking->to_skip);
    if (asking->to_skip)
        asking->to_skip--;
    if (!asks || !may_get_help(board, large, where)) {
        worker->work(worker->context, large, (struct shmwin_slice){0, large->bytes});
        return 0;
    }
    uint64_t start = shmwin_now_ns();
    size_t helped = shmwin_share_work(board, large, where, worker, idle_ns);
    float took = (float)(shmwin_now_ns() - start), alone = worker->cost * (float)large->bytes;
    note_outcome(asking, helped ? took > alone : alone < NOTICEABLE_NS);
    if (helped)
        atomic_fetch_add_explicit(&shmwin_helped_bytes, helped, memory_order_relaxed);
    return helped;
}

static float expected_cost(const struct shmwin_choice *choice, unsigned way)
{
    return choice->cost[way] > 0 ? choice->cost[way] : choice->cost[choice->best];
}

static void work_mapped(const void *context, const struct shmwin_large *large,
                        struct shmwin_slice piece)
{
    (void)context;
    shmwin_work_on(large, piece);
}

static size_t least_of_class(const struct shmwin_large *large)
{
    return (size_t)1 << (63 - __builtin_clzl(large->bytes));
}

static bool is_of_use_in_cache(const struct shmwin_large *large)
{
    return least_of_class(large) < shmwin_machine()->last_cache_bytes / CACHE_PARTS_TO_STREAM;
}

// Streaming comes last for what is of use in the cache, and else first.
static struct shmwin_pick pick_copy_way(struct shmwin_choice *choice, enum kind kind,
                                        struct shmwin_large *large)
{
    choice->is_cold = least_of_class(large) >= shmwin_machine()->last_cache_bytes;
    struct shmwin_pick pick =
        shmwin_choice_pick(choice, kind >= MAPPED_UPDATE ? 1 : SHMWIN_MOST_WAYS);
    large->way = (pick.way + is_of_use_in_cache(large)) % SHMWIN_MOST_WAYS;
    return pick;
}

// The reader of streamed data fetches it from memory, which costs about as much again.
static float weight_of_way(const struct shmwin_large *large)
{
    return large->way == SHMWIN_BY_STREAMING && is_of_use_in_cache(large) ? 2 : 1;
}

// The ways are compared by the origin's own pieces, since help comes and goes.
void shmwin_transfer_mapped(struct shmwin_board *board, struct shmwin_large *large,
                            const struct shmwin_whereabouts *where)
{
    enum kind kind = shmwin_suits_kernel(&large->near) && shmwin_suits_kernel(&large->far)
                         ? (enum kind)large->action
                         : STRIDED;
    struct experience *experience = &experiences[kind][shmwin_size_class(large->bytes)];
    struct shmwin_choice *choice = &experience->choice;
    struct shmwin_pick pick = pick_copy_way(choice, kind, large);
    struct shmwin_worker worker = {work_mapped, NULL,
                                   expected_cost(choice, pick.way) / weight_of_way(large)};
    uint64_t start = pick.is_timed ? shmwin_now_ns() : 0, idle_ns = 0;
    size_t own = large->bytes - carry_out(board, large, where, experience, &worker, &idle_ns);
    if (pick.is_timed)
        shmwin_choice_note(choice, pick,
                           shmwin_cost_since(start + idle_ns, shmwin_max(own, 1)) *
                               weight_of_way(large));
}

static void enqueue(void (*how)(const struct shmwin_queue *, const struct shmwin_queue_work *),
                    const struct shmwin_queue *queue, const struct shmwin_large *large,
                    struct shmwin_slice piece)
{
    struct shmwin_cursor near, far;
    shmwin_cursor_at(&near, &large->near, piece.offset);
    shmwin_cursor_at(&far, &large->far, piece.offset);
    how(queue,
        &(struct shmwin_queue_work){large->action, large->update.op, large->update.type, &far,
                                    &near, &near, piece.bytes, large->way == SHMWIN_BY_STREAMING});
}

static void work_by_kernel(const void *queue, const struct shmwin_large *large,
                           struct shmwin_slice piece)
{
    enqueue(shmwin_queue_skip_lane, queue, large, piece);
}

static bool is_sending(const struct shmwin_board *board, int rank, uint64_t now)
{
    return now < atomic_load_explicit(&board->tasks[rank].sends_until, memory_order_relaxed);
}

// For this transfer, and the next one if that follows at once.
static void announce_sending(const struct shmwin_board *board, uint64_t now, float expected_ns)
{
    atomic_store_explicit(&board->tasks[board->rank].sends_until, now + (uint64_t)(2 * expected_ns),
                          memory_order_relaxed);
}

// The lane is two copies, by two cores if the target is in MPI; between distant cores they may be
// faster through memory than through the caches. The kernel's is one, at a price for each page that
// differs tenfold between machines. These ways are compared by their whole time.
bool shmwin_transfer_queued(struct shmwin_board *board, struct shmwin_large *large,
                            const struct shmwin_whereabouts *where,
                            const struct shmwin_queue *queue)
{
    bool is_forced = board->help == SHMWIN_HELP_FORCED, copies = large->action != SHMWIN_UPDATE;
    if (!(is_forced || (shmwin_suits_kernel(&large->near) && shmwin_suits_kernel(&large->far))) ||
        !shmwin_queue_is_independent(queue))
        return false;
    uint64_t now = large->bytes >= SHMWIN_LARGE_MAPPED ? shmwin_now_ns() : 0;
    enum kind kind = now && is_sending(board, where->target, now) ? CROSSING : QUEUED;
    struct experience *experience =
        &experiences[(unsigned)kind + large->action][shmwin_size_class(large->bytes)];
    struct shmwin_choice *choice = &experience->choice;
    enum queued_way last = copies ? BY_KERNEL : BY_STREAMED_LANE;
    struct shmwin_pick pick =
        is_forced ? (struct shmwin_pick){last, false} : shmwin_choice_pick(choice, last + 1);
    struct shmwin_worker worker = {work_by_kernel, queue, expected_cost(choice, pick.way)};
    // Where no core is idle, one copy comes first.
    enum queued_way way = kind == CROSSING && copies && !is_forced ? last - pick.way : pick.way;
    large->way = way == BY_STREAMED_LANE ? SHMWIN_BY_STREAMING : SHMWIN_BY_VECTORS;
    if (now)
        announce_sending(board, now, worker.cost * (float)large->bytes);
    if (pick.is_timed || way == BY_KERNEL) // a helper must not overtake the lane
        shmwin_queue_flush(queue->stripes, queue, false);
    uint64_t start = pick.is_timed ? shmwin_now_ns() : 0, idle_ns = 0;
    if (way == BY_KERNEL)
        carry_out(board, large, where, experience, &worker, &idle_ns);
    else
        enqueue(shmwin_queue_submit, queue, large, (struct shmwin_slice){0, large->bytes});
    if (pick.is_timed) {
        shmwin_queue_flush(queue->stripes, queue, false);
        float weight = kind == CROSSING && way != BY_KERNEL ? CROSSING_LANE_WEIGHT : 1;
        shmwin_choice_note(choice, pick, shmwin_cost_since(start, large->bytes) * weight);
    }
    return true;
}
