#include "shmem/large/origin.h"

#include "shmem/sync/wait.h"

#include <unistd.h>

enum {
    OWN_SHARE = 4,          // of what is left, taken at once
    NOTICE_NS = 5000,       // within which a waiting rank takes its first piece
    UNITS_TO_CALL_ALL = 64, // fewer do not keep a third rank busy
    FORCED_UNITS = 16,
    FORCED_PATIENCE_STEPS = 400,
};

struct sharing {
    struct shmwin_task *task;
    const struct shmwin_large *large;
    const struct shmwin_worker *worker;
    uint32_t units;
    bool is_forced;
};

static bool plan_fits(const struct shmwin_plan *plan)
{
    for (size_t i = 0; plan && i < plan->length; i++)
        if (i == SHMWIN_TASK_STEPS || (plan->steps[i].size && plan->steps[i].list))
            return false;
    return true;
}

bool shmwin_fits_a_task(const struct shmwin_large *large)
{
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
    bool only_target = shmwin_range_is_private(&where->far);
    task->action = (uint8_t)large->action;
    task->op = (uint8_t)large->update.op;
    task->type = (uint8_t)large->update.type;
    task->way = (uint8_t)large->way;
    task->may_use_kernel = board->may_use_kernel;
    task->helper = only_target ? where->target : SHMWIN_ANY_HELPER;
    task->unit_bytes = choose_unit(board, large);
    task->all_bytes = large->bytes;
    task->key = large->far.address + large->update.key_bias;
    task->origin =
        (struct shmwin_identity){own_pid(), (uintptr_t)&board->identity, board->identity};
    describe_side(&task->near, &large->near, where->near, large->near.address);
    describe_side(&task->far, &large->far, where->far,
                  only_target ? where->far_address : large->far.address);
}

static void post(const struct sharing *sharing)
{
    struct shmwin_task *task = sharing->task;
    const memory_order relaxed = memory_order_relaxed;
    atomic_store_explicit(&task->serial, atomic_load_explicit(&task->serial, relaxed) + 1, relaxed);
    atomic_store_explicit(&task->unit_ns,
                          1 + (uint32_t)(sharing->worker->cost * (float)task->unit_bytes), relaxed);
    atomic_store_explicit(&task->size_class, (uint8_t)shmwin_size_class(task->all_bytes), relaxed);
    atomic_store_explicit(&task->needs_kernel, shmwin_range_is_private(&task->near.file_range),
                          relaxed);
    atomic_store_explicit(&task->is_forced, sharing->is_forced, relaxed);
    atomic_store_explicit(&task->returned, 0, relaxed);
    // Releases the description and the program's buffers to a helper's compare-and-swap.
    atomic_store_explicit(&task->untaken, (uint64_t)sharing->units << 32, memory_order_release);
}

static void call(const struct shmwin_board *board, int whom)
{
    atomic_store_explicit(&board->calls[whom].origin, (uint32_t)board->rank + 1,
                          memory_order_relaxed);
}

static void end_call(const struct shmwin_board *board, int whom)
{
    atomic_compare_exchange_strong(&board->calls[whom].origin,
                                   &(uint32_t){(uint32_t)board->rank + 1}, 0);
}

// Gives a helper the chance that a transfer this short would not.
static void linger(const struct sharing *sharing)
{
    struct shmwin_waiter waiter = {.quiet = true};
    for (int steps = 0; steps < FORCED_PATIENCE_STEPS && !waiter.idle_since &&
                        shmwin_units_in(sharing->task->untaken) == sharing->units;
         steps++)
        shmwin_wait(&waiter, NULL);
}

static size_t work(const struct sharing *sharing, uint32_t first, uint32_t units)
{
    struct shmwin_slice piece = shmwin_task_piece(sharing->task, first, units);
    sharing->worker->work(sharing->worker->context, sharing->large, piece);
    return piece.bytes;
}

// Each piece has a price, at worst a system call. So if nobody has come, the origin takes the rest.
static uint32_t choose_own_units(const struct sharing *sharing, uint64_t untaken)
{
    uint32_t done = (uint32_t)untaken, left = shmwin_units_in(untaken);
    bool is_alone = done + left == sharing->units && !sharing->is_forced &&
                    (float)(done * SHMWIN_UNIT_BYTES) * sharing->worker->cost > NOTICE_NS;
    return is_alone ? left : (left + OWN_SHARE - 1) / OWN_SHARE;
}

// Returns the first unit that helpers have taken.
static uint32_t work_from_front(const struct sharing *sharing)
{
    _Atomic uint64_t *untaken = &sharing->task->untaken;
    for (uint64_t seen = *untaken;; seen = *untaken) {
        uint32_t units = choose_own_units(sharing, seen);
        if (!units)
            return (uint32_t)seen;
        if (atomic_compare_exchange_strong(untaken, &seen, seen + units))
            work(sharing, (uint32_t)seen, units);
    }
}

// A helper waits for nothing but stripes, so this needs no progress.
static uint64_t await_helpers(const struct shmwin_task *task, uint32_t units)
{
    struct shmwin_waiter waiter = {.quiet = true};
    uint64_t since = 0;
    // Pairs with the addition in helper.c.
    while (atomic_load_explicit(&task->returned, memory_order_acquire) != units) {
        since = since ? since : shmwin_now_ns();
        shmwin_wait(&waiter, NULL);
    }
    return since ? shmwin_now_ns() - since : 0;
}

static size_t redo_failures(const struct sharing *sharing)
{
    struct shmwin_task *task = sharing->task;
    size_t bytes = 0;
    if (!atomic_load_explicit(&task->has_failures, memory_order_relaxed))
        return 0;
    task->has_failures = false;
    for (uint32_t word = 0; word < SHMWIN_COUNT_OF(task->failed); word++)
        for (uint64_t bits = atomic_exchange(&task->failed[word], 0); bits; bits &= bits - 1)
            bytes += work(sharing, word * 64 + (uint32_t)__builtin_ctzl(bits), 1);
    return bytes;
}

static size_t share_one_task(const struct shmwin_board *board, const struct sharing *sharing,
                             int target, uint64_t *idle_ns)
{
    struct shmwin_task *task = sharing->task;
    bool is_forced = sharing->is_forced;
    bool calls_all = task->helper == SHMWIN_ANY_HELPER &&
                     (target == board->rank ||
                      (board->ranks > 2 && (sharing->units >= UNITS_TO_CALL_ALL || is_forced)));
    post(sharing);
    call(board, target);
    if (calls_all)
        call(board, board->ranks);
    if (is_forced)
        linger(sharing);
    uint32_t border = work_from_front(sharing), theirs = sharing->units - border;
    end_call(board, target);
    if (calls_all)
        end_call(board, board->ranks);
    if (!theirs)
        return 0;
    *idle_ns += await_helpers(task, theirs);
    return shmwin_task_piece(task, border, theirs).bytes - redo_failures(sharing);
}

size_t shmwin_share_work(struct shmwin_board *board, const struct shmwin_large *large,
                         const struct shmwin_whereabouts *where, const struct shmwin_worker *worker,
                         uint64_t *idle_ns)
{
    if (atomic_flag_test_and_set(&board->has_task)) {
        worker->work(worker->context, large, (struct shmwin_slice){0, large->bytes});
        return 0;
    }
    struct shmwin_task *task = &board->tasks[board->rank];
    size_t helped = 0;
    describe(task, board, large, where);
    for (size_t offset = 0; offset < large->bytes; offset = task->end) {
        size_t unit = task->unit_bytes;
        size_t bytes = shmwin_min(large->bytes - offset, SHMWIN_TASK_UNITS * unit);
        task->offset = offset;
        task->end = offset + bytes;
        struct sharing sharing = {task, large, worker, (uint32_t)((bytes + unit - 1) / unit),
                                  board->help == SHMWIN_HELP_FORCED};
        helped += share_one_task(board, &sharing, where->target, idle_ns);
    }
    atomic_flag_clear(&board->has_task);
    return helped;
}
