#include "shmem/large/transfer.h"

#include "shmem/data/choice.h"
#include "shmem/memory/machine.h"
#include "shmem/sync/wait.h"

// The lane's second copy holds up a target that is sending, which the origin's clock does not show.
#define CROSSING_LANE_WEIGHT 1.2f

enum { SIZE_CLASSES = 16, SLOW_HELP_FROM = 2 * SHMWIN_SLOW_UNITS * SHMWIN_UNIT_BYTES };
enum queued_way { BY_LANE, BY_STREAMED_LANE, BY_KERNEL };

// By whether the target is sending too, by action, and by size.
static _Thread_local struct shmwin_choice choices[2][SHMWIN_UPDATE + 1][SIZE_CLASSES];

_Atomic unsigned long long shmwin_helped_bytes;

static bool has_long_blocks(const struct shmwin_large *large)
{
    return shmwin_suits_kernel(&large->near) && shmwin_suits_kernel(&large->far);
}

static void carry_out(struct shmwin_board *board, const struct shmwin_large *large,
                      struct shmwin_whereabouts where, const struct shmwin_worker *worker)
{
    bool is_forced = board->help == SHMWIN_HELP_FORCED;
    bool asks = (is_forced || large->bytes >= SHMWIN_LARGE_MAPPED) &&
                shmwin_may_ask(board, large, where.target);
    enum shmwin_pace pace = is_forced ? SHMWIN_PACE_FORCED : SHMWIN_PACE_EVEN;
    if (asks)
        where.near = where.find(&large->near);
    if (asks && shmwin_range_is_private(&where.near)) {
        pace = is_forced || worker->uses_kernel ? pace : SHMWIN_PACE_SLOW;
        asks = board->may_use_kernel && (is_forced || has_long_blocks(large)) &&
               (pace != SHMWIN_PACE_SLOW || large->bytes >= SLOW_HELP_FROM);
    }
    if (!asks) {
        worker->work(worker->context, large, (struct shmwin_slice){0, large->bytes});
        return;
    }
    size_t helped = shmwin_share_work(board, large, &where, worker, pace);
    atomic_fetch_add_explicit(&shmwin_helped_bytes, helped, memory_order_relaxed);
}

static void work_mapped(const void *context, const struct shmwin_large *large,
                        struct shmwin_slice piece)
{
    (void)context;
    shmwin_work_on(large, piece);
}

// Streaming stores win once the two sides together no longer fit the last cache.
void shmwin_transfer_mapped(struct shmwin_board *board, struct shmwin_large *large,
                            const struct shmwin_whereabouts *where)
{
    static const struct shmwin_worker worker = {.work = work_mapped};
    large->streams = large->bytes >= shmwin_machine()->last_cache_bytes / 2;
    carry_out(board, large, *where, &worker);
}

static void enqueue(void (*how)(const struct shmwin_queue *, const struct shmwin_queue_work *),
                    const struct shmwin_queue *queue, const struct shmwin_large *large,
                    struct shmwin_slice piece)
{
    struct shmwin_cursor near, far;
    shmwin_cursor_at(&near, &large->near, piece.offset);
    shmwin_cursor_at(&far, &large->far, piece.offset);
    how(queue, &(struct shmwin_queue_work){large->action, large->update.op, large->update.type,
                                           &far, &near, &near, piece.bytes, large->streams});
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
    if (!(is_forced || has_long_blocks(large)) || !shmwin_queue_is_independent(queue))
        return false;
    uint64_t now = large->bytes >= SHMWIN_LARGE_MAPPED ? shmwin_now_ns() : 0;
    bool crosses = now && is_sending(board, where->target, now);
    size_t doublings = 63U - (unsigned)__builtin_clzl(large->bytes / SHMWIN_LARGE_QUEUED | 1);
    struct shmwin_choice *choice =
        &choices[crosses][large->action][shmwin_min(doublings, SIZE_CLASSES - 1)];
    enum queued_way last = copies ? BY_KERNEL : BY_STREAMED_LANE;
    struct shmwin_pick pick =
        is_forced ? (struct shmwin_pick){last, false} : shmwin_choice_pick(choice, last + 1);
    struct shmwin_worker worker = {work_by_kernel, queue, true};
    // Where no core is idle, one copy comes first.
    enum queued_way way = crosses && copies && !is_forced ? last - pick.way : pick.way;
    large->streams = way == BY_STREAMED_LANE;
    if (now)
        announce_sending(board, now, choice->cost[choice->best] * (float)large->bytes);
    if (pick.is_timed || way == BY_KERNEL) // a helper must not overtake the lane
        shmwin_queue_flush(queue->stripes, queue, false);
    uint64_t start = pick.is_timed ? shmwin_now_ns() : 0;
    if (way == BY_KERNEL)
        carry_out(board, large, *where, &worker);
    else
        enqueue(shmwin_queue_submit, queue, large, (struct shmwin_slice){0, large->bytes});
    if (pick.is_timed) {
        shmwin_queue_flush(queue->stripes, queue, false);
        float weight = crosses && way != BY_KERNEL ? CROSSING_LANE_WEIGHT : 1;
        shmwin_choice_note(choice, pick, shmwin_cost_since(start, large->bytes) * weight);
    }
    return true;
}
