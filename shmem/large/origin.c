#include "shmem/large/origin.h"

#include "shmem/large/touch.h"
#include "shmem/sync/wait.h"

#include <unistd.h>

enum {
    // With a slow helper, the origin takes only 1/OWN_PARTS of what is left at a time, so that the
    // helper can take more.
    OWN_PARTS = 4,
    SLOW_HELPERS_PARTS = 4, // a slow helper is offered one of this many parts
    FORCED_UNITS = 16,
    FORCED_PATIENCE_STEPS = 400,
    LONG_WAIT_NS = 1000 * 1000, // no piece takes that long unless its helper has lost the core
    LONGEST_WAIT_NS = 1000 * 1000 * 1000, // a longer wait counts as this long
    FORGIVEN_NS = 20 * 1000 * 1000,       // so much of long waits in a row does not stop the asking
    TIME_PER_WAIT = 8, // beyond that, long waits may take 1/TIME_PER_WAIT of the time
};

struct sharing {
    struct shmwin_board *board;
    struct shmwin_task *task;
    const struct shmwin_large *large;
    const struct shmwin_worker *worker;
};

static bool plan_fits(const struct shmwin_plan *plan)
{
    for (size_t i = 0; plan && i < plan->length; i++)
        if (i == SHMWIN_TASK_STEPS || (plan->steps[i].size && plan->steps[i].list))
            return false;
    return true;
}

static bool shuns_help(const struct shmwin_board *board)
{
    uint64_t until = atomic_load_explicit(&board->shuns_help_until, memory_order_relaxed);
    return until && shmwin_now_ns() < until;
}

bool shmwin_may_ask(struct shmwin_board *board, const struct shmwin_large *large, int target)
{
    if (board->help == SHMWIN_HELP_NEVER || target == board->rank)
        return false;
    if (board->help != SHMWIN_HELP_FORCED &&
        (atomic_load_explicit(&board->tasks[target].is_called, memory_order_relaxed) ||
         shmwin_wait_is_crowded() || shuns_help(board)))
        return false;
    return plan_fits(large->near.plan) && plan_fits(large->far.plan);
}

static void describe_side(struct shmwin_side *side, const struct shmwin_buffer *buffer,
                          struct shmwin_file_range file_range, uintptr_t address)
{
    side->file_range = file_range;
    side->address = address;
    side->items = buffer->items;
    side->length = buffer->plan ? buffer->plan->length : 0;
    if (!buffer->plan)
        return;
    side->levels = buffer->plan->levels;
    side->extent = buffer->plan->extent;
    memcpy(side->steps, buffer->plan->steps, side->length * sizeof *side->steps);
}

static size_t choose_unit(const struct shmwin_board *board, const struct shmwin_large *large)
{
    size_t bytes = SHMWIN_UNIT_BYTES;
    if (board->help == SHMWIN_HELP_FORCED)
        bytes = shmwin_min(bytes, shmwin_max(large->bytes / FORCED_UNITS, 32));
    return bytes - bytes % shmwin_type_size(large->update.type);
}

static int32_t own_pid(void)
{
    static _Atomic int32_t pid;
    if (!pid)
        pid = getpid();
    return pid;
}

static void describe(struct shmwin_task *task, struct shmwin_board *board,
                     const struct shmwin_large *large, const struct shmwin_whereabouts *where)
{
    task->action = (uint8_t)large->action;
    task->op = (uint8_t)large->update.op;
    task->type = (uint8_t)large->update.type;
    task->streams = large->streams;
    task->may_use_process_vm = board->may_use_process_vm;
    task->origin_rank = board->rank;
    task->unit_bytes = choose_unit(board, large);
    task->all_bytes = large->bytes;
    task->key = large->far.address + large->update.key_bias;
    task->origin =
        (struct shmwin_identity){own_pid(), (uintptr_t)&board->identity, board->identity};
    describe_side(&task->near, &large->near, where->near, large->near.address);
    describe_side(&task->far, &large->far, where->far,
                  shmwin_range_is_private(&where->far) ? where->far_address : large->far.address);
}

// The pages of the window's own file stay for as long as the window does, so the run that was
// touched last need not be touched again. That would pull lines out of the helper's cache.
static bool was_touched(struct shmwin_slice *last, const struct shmwin_task *task,
                        const struct shmwin_side *side, struct shmwin_slice piece)
{
    const struct shmwin_file_range *range = &side->file_range, *window = &task->far.file_range;
    if (side->length || shmwin_range_is_private(window) || range->file.id != window->file.id)
        return false;
    piece.offset += range->offset + (side->address - range->start);
    if (piece.offset >= last->offset && piece.offset + piece.bytes <= last->offset + last->bytes)
        return true;
    *last = piece;
    return false;
}

// The origin touches the pages that it offers, so they lie where they would without help. A far
// side that is not mapped here is the helper's own memory.
static void touch_first(const struct sharing *sharing, struct shmwin_slice piece)
{
    const struct shmwin_large *large = sharing->large;
    struct shmwin_task *task = sharing->task;
    if (!was_touched(&task->touched_near, task, &task->near, piece))
        shmwin_touch_pages(&large->near, piece, large->action == SHMWIN_GET);
    if (!sharing->worker->uses_process_vm &&
        !was_touched(&task->touched_far, task, &task->far, piece))
        shmwin_touch_pages(&large->far, piece, false);
}

// With forced help, waits a little for the helper, which would otherwise miss so short a transfer.
static void linger(const struct shmwin_task *task, uint16_t units)
{
    struct shmwin_waiter waiter = {.quiet = true};
    for (int steps = 0; steps < FORCED_PATIENCE_STEPS && !waiter.idle_since; steps++) {
        struct shmwin_units seen = atomic_load(&task->units);
        if (seen.end != units)
            return;
        shmwin_wait(&waiter, NULL);
    }
}

// The size of the origin's next piece. If a helper of equal speed has taken nothing by the time
// that the first half is done, the origin takes all that is left.
static size_t choose_units(struct shmwin_units seen, size_t all)
{
    size_t left = (size_t)(seen.end - seen.first);
    if (seen.pace == SHMWIN_PACE_SLOW)
        return left < SHMWIN_SLOW_UNITS ? left : left / OWN_PARTS;
    return seen.end == all ? left : (left + 1) / 2;
}

static size_t work(const struct sharing *sharing, size_t first, size_t units)
{
    struct shmwin_slice piece = shmwin_task_piece(sharing->task, first, units);
    sharing->worker->work(sharing->worker->context, sharing->large, piece);
    return piece.bytes;
}

static void note_wait(struct shmwin_board *board, uint64_t since)
{
    uint64_t now = shmwin_now_ns(), waited = shmwin_min(now - since, LONGEST_WAIT_NS);
    if (waited < LONG_WAIT_NS)
        return;
    uint64_t until = atomic_load_explicit(&board->shuns_help_until, memory_order_relaxed);
    until = shmwin_max(until, now - shmwin_min(now, (uint64_t)TIME_PER_WAIT * FORGIVEN_NS));
    atomic_store_explicit(&board->shuns_help_until, until + TIME_PER_WAIT * waited,
                          memory_order_relaxed);
}

// Returns the bytes that the origin has done here. A piece cannot be taken away from a helper that
// is stopped, since it would write its stale bytes when it goes on.
static size_t finish(const struct sharing *sharing, size_t all)
{
    _Atomic struct shmwin_units *units = &sharing->task->units;
    struct shmwin_waiter waiter = {.quiet = true}; // a helper waits for nothing but stripes
    size_t bytes = 0;
    // The loads acquire the helper's work from its letting go.
    for (struct shmwin_units seen = *units; seen.first != seen.end || seen.is_held; seen = *units) {
        struct shmwin_units next = seen;
        size_t some = choose_units(seen, all);
        next.first = (uint16_t)(seen.first + some);
        if (!some)
            shmwin_wait(&waiter, NULL);
        else if (atomic_compare_exchange_strong(units, &seen, next))
            bytes += work(sharing, seen.first, some);
    }
    if (waiter.since)
        note_wait(sharing->board, waiter.since);
    return bytes;
}

// Returns the bytes that the origin has done.
static size_t share_task(const struct sharing *sharing, enum shmwin_pace pace)
{
    struct shmwin_task *task = sharing->task;
    uint16_t all = (uint16_t)((task->end - task->offset - 1) / task->unit_bytes + 1);
    bool is_slow = pace == SHMWIN_PACE_SLOW;
    uint16_t kept = (uint16_t)(all - all / (is_slow ? SLOW_HELPERS_PARTS : 2));
    // The origin's first piece is taken already when the helper sees the task.
    uint16_t own = (uint16_t)(is_slow ? (all + SHMWIN_SLOWNESS - 1) / SHMWIN_SLOWNESS : kept);
    if (kept < all)
        touch_first(sharing, shmwin_task_piece(task, kept, (size_t)(all - kept)));
    // Releases the description and the program's buffers to the helper's compare-and-swap.
    atomic_store_explicit(&task->units,
                          ((struct shmwin_units){own, all, kept, (uint8_t)pace, false}),
                          memory_order_release);
    atomic_store_explicit(&task->is_called, true, memory_order_release); // pairs with its answer
    size_t bytes = work(sharing, 0, own);
    if (pace == SHMWIN_PACE_FORCED && kept < all)
        linger(task, all);
    return bytes + finish(sharing, all);
}

size_t shmwin_share_work(struct shmwin_board *board, const struct shmwin_large *large,
                         const struct shmwin_whereabouts *where, const struct shmwin_worker *worker,
                         enum shmwin_pace pace)
{
    struct shmwin_task *task = &board->tasks[where->target];
    // Pairs with the release below, by which the last origin has left the description.
    if (atomic_exchange_explicit(&task->has_origin, true, memory_order_acquire)) {
        worker->work(worker->context, large, (struct shmwin_slice){0, large->bytes});
        return 0;
    }
    size_t own = 0;
    describe(task, board, large, where);
    for (task->offset = 0; task->offset < large->bytes; task->offset = task->end) {
        task->end = shmwin_min(large->bytes, task->offset + SHMWIN_TASK_UNITS * task->unit_bytes);
        own += share_task(&(struct sharing){board, task, large, worker}, pace);
    }
    atomic_store_explicit(&task->has_origin, false, memory_order_release);
    return large->bytes - own;
}
