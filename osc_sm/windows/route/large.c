#include "osc_sm/windows/route/large.h"

#include "osc_sm/alloc_mem/export.h"
#include "osc_sm/runtime/config/settings.h"
#include "shmem/large/transfer.h"

bool shmwin_large_admit(struct shmwin_window *window)
{
    struct shmwin_board *board = &window->board;
    enum shmwin_help help = window->hints.of[SHMWIN_HINT_HELP];
    size_t least = window->exposures ? SHMWIN_LARGE_QUEUED : SHMWIN_LARGE_MAPPED;
    bool is_large = window->regions || help == SHMWIN_HELP_FORCED;
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        is_large |= window->parts[rank].bytes >= least;
        if (help == SHMWIN_HELP_FORCED)
            shmwin_close_small_paths(&window->targets[rank]);
    }
    // Valgrind would not see what a helper stores here.
    board->help =
        is_large && window->hot.ranks > 1 && !shmwin_is_under_valgrind() ? help : SHMWIN_HELP_NEVER;
    board->may_use_process_vm = shmwin_settings[SHMWIN_SETTING_PROCESS_VM];
    return board->help != SHMWIN_HELP_NEVER;
}

// The addresses between which the buffer lies.
static struct shmwin_span span_of(const struct shmwin_buffer *buffer)
{
    struct shmwin_span span = {0, (ptrdiff_t)buffer->bytes};
    if (buffer->plan) {
        span = buffer->plan->span;
        shmwin_span_repeat(&span, buffer->items, buffer->plan->extent);
    }
    return (struct shmwin_span){(ptrdiff_t)(buffer->address + (uintptr_t)span.low),
                                (ptrdiff_t)(buffer->address + (uintptr_t)span.high)};
}

static struct shmwin_file_range range_of(const struct shmwin_buffer *buffer)
{
    struct shmwin_span span = span_of(buffer);
    return shmwin_export_find((const void *)span.low, (size_t)span.high - (size_t)span.low);
}

static bool is_large(const struct shmwin_operation *operation, size_t least)
{
    bool is_forced = operation->call->window->board.help == SHMWIN_HELP_FORCED;
    return operation->bytes >= (is_forced ? SHMWIN_LARGE_FORCED : least) &&
           operation->call->action <= SHMWIN_UPDATE;
}

static struct shmwin_large large_of(const struct shmwin_operation *operation)
{
    enum shmwin_action action = operation->call->action;
    return (struct shmwin_large){action,
                                 action == SHMWIN_GET ? operation->result : operation->origin,
                                 operation->target,
                                 operation->bytes,
                                 operation->update,
                                 false};
}

// Fills in `where` and returns it, or returns NULL if the target is not to be asked for help.
static const struct shmwin_whereabouts *locate(const struct shmwin_operation *operation,
                                               const struct shmwin_large *large,
                                               struct shmwin_whereabouts *where)
{
    struct shmwin_window *window = operation->call->window;
    int target = operation->call->rank;
    if (!shmwin_may_ask(&window->board, large, target))
        return NULL;
    *where = (struct shmwin_whereabouts){
        .target = target, .near = range_of(&large->near), .far_address = large->far.address};
    if (!window->exposures)
        where->far =
            shmwin_segment_range(window->segment, window->segment->base, window->segment->bytes);
    return where;
}

bool shmwin_try_large_direct(const struct shmwin_operation *operation)
{
    if (!is_large(operation, SHMWIN_LARGE_MAPPED))
        return false;
    struct shmwin_window *window = operation->call->window;
    struct shmwin_large large = large_of(operation);
    struct shmwin_span near = span_of(&large.near), far = span_of(&large.far);
    if (near.low < far.high && far.low < near.high)
        return false;
    struct shmwin_whereabouts storage;
    const struct shmwin_whereabouts *where = locate(operation, &large, &storage);
    if (where && window->exposures) // the key of the program's own memory is made from its address
        storage.far_address +=
            large.update.key_bias - window->exposures[where->target].queue.key_bias;
    shmwin_transfer_mapped(&window->board, &large, where);
    return true;
}

// process_vm_* moves the bytes in one copy and needs nothing of the target. If the target waits in
// MPI, its help doubles the speed.
bool shmwin_try_large_queued(const struct shmwin_operation *operation)
{
    if (!is_large(operation, SHMWIN_LARGE_QUEUED))
        return false;
    struct shmwin_window *window = operation->call->window;
    const struct shmwin_queue *queue = &window->exposures[operation->call->rank].queue;
    struct shmwin_large large = large_of(operation);
    if (!(window->board.help == SHMWIN_HELP_FORCED || shmwin_suits_process_vm(&large)) ||
        !shmwin_queue_is_independent(queue))
        return false;
    struct shmwin_whereabouts storage;
    shmwin_transfer_private(&window->board, &large, locate(operation, &large, &storage), queue);
    return true;
}
