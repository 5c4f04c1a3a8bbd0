#include "shmem/large/transfer.h"

#include "shmem/memory/machine.h"

_Atomic unsigned long long shmwin_helped_bytes;

// False if help would not pay. A helper needs process_vm_* for a private near side.
static bool choose_pace(const struct shmwin_board *board, const struct shmwin_large *large,
                        const struct shmwin_whereabouts *where, const struct shmwin_worker *worker,
                        enum shmwin_pace *pace)
{
    bool is_forced = board->help == SHMWIN_HELP_FORCED;
    *pace = is_forced ? SHMWIN_PACE_FORCED : SHMWIN_PACE_EVEN;
    if (!shmwin_range_is_private(&where->near))
        return true;
    if (!is_forced && !worker->uses_process_vm)
        *pace = SHMWIN_PACE_SLOW;
    return board->may_use_process_vm && (is_forced || shmwin_suits_process_vm(large));
}

static void carry_out(struct shmwin_board *board, const struct shmwin_large *large,
                      const struct shmwin_whereabouts *where, const struct shmwin_worker *worker)
{
    enum shmwin_pace pace;
    if (where && choose_pace(board, large, where, worker, &pace))
        atomic_fetch_add_explicit(&shmwin_helped_bytes,
                                  shmwin_share_work(board, large, where, worker, pace),
                                  memory_order_relaxed);
    else
        worker->work(worker->context, large, (struct shmwin_slice){0, large->bytes});
}

static void work_mapped(const void *context, const struct shmwin_large *large,
                        struct shmwin_slice piece)
{
    (void)context;
    shmwin_work_on(large, piece);
}

// Streaming stores win once the two sides together no longer fit the last-level cache.
void shmwin_transfer_mapped(struct shmwin_board *board, struct shmwin_large *large,
                            const struct shmwin_whereabouts *where)
{
    static const struct shmwin_worker worker = {.work = work_mapped};
    large->streams = large->bytes >= shmwin_machine()->last_cache_bytes / 2;
    carry_out(board, large, where, &worker);
}

static void work_by_process_vm(const void *queue, const struct shmwin_large *large,
                               struct shmwin_slice piece)
{
    struct shmwin_cursor near, far;
    shmwin_cursor_at(&near, &large->near, piece.offset);
    shmwin_cursor_at(&far, &large->far, piece.offset);
    shmwin_queue_skip_lane(queue,
                           &(struct shmwin_queue_work){large->action, SHMWIN_REPLACE, SHMWIN_U8,
                                                       &far, &near, &near, piece.bytes, true});
}

void shmwin_transfer_private(struct shmwin_board *board, const struct shmwin_large *large,
                             const struct shmwin_whereabouts *where,
                             const struct shmwin_queue *queue)
{
    if (where) // the helper must not overtake the lane
        shmwin_queue_flush(queue->stripes, queue, false);
    carry_out(board, large, where, &(struct shmwin_worker){work_by_process_vm, queue, true});
}
