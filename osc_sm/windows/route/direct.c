// Loads, stores and CPU atomics on memory that is mapped here.
#include "osc_sm/windows/route/large.h"
#include "osc_sm/windows/route/queued.h"
#include "osc_sm/windows/route/work.h"
#include "shmem/atomic/single.h"
#include "shmem/data/transfer.h"

static int resolve(struct shmwin_operation *operation)
{
    const struct shmwin_target *target = &operation->call->window->targets[operation->call->rank];
    operation->target.address += target->address;
    operation->update.key_bias = target->key - target->address;
    operation->route = &shmwin_direct_route;
    return MPI_SUCCESS;
}

static void move(const struct shmwin_operation *operation)
{
    if (shmwin_try_large_direct(operation))
        return;
    if (operation->call->action == SHMWIN_PUT)
        shmwin_transfer_buffers(&operation->target, &operation->origin, operation->bytes);
    else
        shmwin_transfer_buffers(&operation->result, &operation->target, operation->bytes);
}

static void update_cursors(const struct shmwin_operation *operation,
                           const struct shmwin_queue_work *work)
{
    struct shmwin_update update = operation->update;
    update.op = work->op;
    shmwin_update_bulk(&update, work->target, work->operand, work->result, work->bytes);
}

static bool has_only_arrays(const struct shmwin_operation *operation)
{
    enum shmwin_type type = operation->update.type;
    return !operation->target.plan && !operation->origin.plan && !operation->result.plan &&
           (operation->bytes == operation->target.bytes || operation->update.op == SHMWIN_NO_OP) &&
           shmwin_type_size(type) == shmwin_type_extent(type);
}

static void update(const struct shmwin_operation *operation)
{
    if (shmwin_try_large_direct(operation))
        return;
    void *target = (void *)operation->target.address;
    const void *origin = (const void *)operation->origin.address;
    void *result = operation->result.bytes ? (void *)operation->result.address : NULL;
    size_t bytes = operation->target.bytes, size = shmwin_type_size(operation->update.type);
    if (operation->call->action == SHMWIN_SWAP)
        shmwin_swap_one(&operation->update, target, operation->compare, origin, result);
    else if (!has_only_arrays(operation))
        shmwin_for_each_work(operation, update_cursors);
    else if (bytes == size)
        shmwin_update_one(&operation->update, target, origin, result);
    else
        shmwin_update_run(&operation->update, target, origin, result, bytes / size);
}

const struct shmwin_route shmwin_direct_route = {resolve, move, update, NULL};

const struct shmwin_route shmwin_own_route = {resolve, move, update, shmwin_complete_queued};
