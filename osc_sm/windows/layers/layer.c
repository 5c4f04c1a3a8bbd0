#include "osc_sm/windows/layers/layer.h"

#include "osc_sm/windows/sync/sync.h"

const char *shmwin_sync_name(enum shmwin_sync_kind kind)
{
    static const char *const names[] = {
        "MPI_Win_fence",    "MPI_Win_start",     "MPI_Win_wait",        "MPI_Win_lock",
        "MPI_Win_lock_all", "MPI_Win_complete",  "MPI_Win_unlock",      "MPI_Win_unlock_all",
        "MPI_Win_flush",    "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all",
        "MPI_Win_post",     "MPI_Win_test",      "MPI_Win_sync"};
    return names[kind];
}

int shmwin_layers_operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    while (layer && !layer->class->operate)
        layer = layer->below;
    return layer ? layer->class->operate(layer, operation) : shmwin_perform(operation);
}

static int synchronize(const struct shmwin_sync *sync)
{
    MPI_Win win = sync->window->win;
    switch (sync->kind) {
    case SHMWIN_SYNC_FENCE:
        return shmwin_win_fence(sync->asserts, win);
    case SHMWIN_SYNC_START:
        return shmwin_win_start(sync->group, sync->asserts, win);
    case SHMWIN_SYNC_WAIT:
        return shmwin_win_wait(win);
    case SHMWIN_SYNC_LOCK:
        return shmwin_win_lock(sync->lock_type, sync->rank, sync->asserts, win);
    case SHMWIN_SYNC_LOCK_ALL:
        return shmwin_win_lock_all(sync->asserts, win);
    case SHMWIN_SYNC_COMPLETE:
        return shmwin_win_complete(win);
    case SHMWIN_SYNC_UNLOCK:
        return shmwin_win_unlock(sync->rank, win);
    case SHMWIN_SYNC_UNLOCK_ALL:
        return shmwin_win_unlock_all(win);
    case SHMWIN_SYNC_FLUSH:
        return shmwin_win_flush(sync->rank, win);
    case SHMWIN_SYNC_FLUSH_ALL:
        return shmwin_win_flush_all(win);
    case SHMWIN_SYNC_FLUSH_LOCAL:
        return shmwin_win_flush_local(sync->rank, win);
    case SHMWIN_SYNC_FLUSH_LOCAL_ALL:
        return shmwin_win_flush_local_all(win);
    case SHMWIN_SYNC_POST:
        return shmwin_win_post(sync->group, sync->asserts, win);
    case SHMWIN_SYNC_TEST:
        return shmwin_win_test(win, sync->flag);
    case SHMWIN_SYNC_MEMORY:
        return shmwin_win_sync(win);
    }
    return MPI_ERR_INTERN;
}

int shmwin_layers_synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync)
{
    while (layer && !layer->class->synchronize)
        layer = layer->below;
    return layer ? layer->class->synchronize(layer, sync) : synchronize(sync);
}
