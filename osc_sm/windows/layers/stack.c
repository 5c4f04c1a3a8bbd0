#include "osc_sm/windows/layers/stack.h"

#include "osc_sm/windows/layers/counting.h"
#include "osc_sm/windows/layers/device_buffers.h"
#include "osc_sm/windows/layers/monitoring.h"
#include "osc_sm/windows/layers/racing.h"
#include "osc_sm/windows/sync/sync.h"

#include <errno.h>
#include <stdlib.h>

// From the bottom up.
static const struct shmwin_layer_class *const classes[] = {
    &shmwin_device_layer, &shmwin_monitoring_layer, &shmwin_counting_layer, &shmwin_racing_layer};

static int operate(struct shmwin_operation *operation)
{
    return shmwin_layers_operate(operation->call->window->layers, operation);
}

static int pass(MPI_Win win, struct shmwin_sync sync)
{
    sync.window = shmwin_window_of(win);
    return shmwin_layers_synchronize(sync.window->layers, &sync);
}

static bool goes_unseen(MPI_Win win)
{
    _Atomic uint32_t *unseen = &shmwin_window_of(win)->unseen_flushes;
    uint32_t left = atomic_load_explicit(unseen, memory_order_relaxed);
    if (left)
        atomic_store_explicit(unseen, left - 1, memory_order_relaxed);
    return left;
}

static int on_fence(int asserts, MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FENCE, .asserts = asserts});
}

static int on_start(MPI_Group group, int asserts, MPI_Win win)
{
    return pass(
        win, (struct shmwin_sync){.kind = SHMWIN_SYNC_START, .group = group, .asserts = asserts});
}

static int on_wait(MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_WAIT});
}

static int on_lock(int lock_type, int rank, int asserts, MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_LOCK,
                                          .lock_type = lock_type,
                                          .rank = rank,
                                          .asserts = asserts});
}

static int on_lock_all(int asserts, MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_LOCK_ALL, .asserts = asserts});
}

static int on_complete(MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_COMPLETE});
}

static int on_unlock(int rank, MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_UNLOCK, .rank = rank});
}

static int on_unlock_all(MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_UNLOCK_ALL});
}

static int on_flush(int rank, MPI_Win win)
{
    if (goes_unseen(win))
        return shmwin_win_flush(rank, win);
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FLUSH, .rank = rank});
}

static int on_flush_all(MPI_Win win)
{
    if (goes_unseen(win))
        return shmwin_win_flush_all(win);
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FLUSH_ALL});
}

static int on_flush_local(int rank, MPI_Win win)
{
    if (goes_unseen(win))
        return shmwin_win_flush_local(rank, win);
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FLUSH_LOCAL, .rank = rank});
}

static int on_flush_local_all(MPI_Win win)
{
    if (goes_unseen(win))
        return shmwin_win_flush_local_all(win);
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FLUSH_LOCAL_ALL});
}

static int on_post(MPI_Group group, int asserts, MPI_Win win)
{
    return pass(win,
                (struct shmwin_sync){.kind = SHMWIN_SYNC_POST, .group = group, .asserts = asserts});
}

static int on_test(MPI_Win win, int *flag)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_TEST, .flag = flag});
}

static int on_sync(MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_MEMORY});
}

static void divert_synchronization(shmwin_module *module)
{
    module->SHMWIN_SLOT(fence) = on_fence;
    module->SHMWIN_SLOT(start) = on_start;
    module->SHMWIN_SLOT(wait) = on_wait;
    module->SHMWIN_SLOT(lock) = on_lock;
    module->SHMWIN_SLOT(lock_all) = on_lock_all;
    module->SHMWIN_SLOT(complete) = on_complete;
    module->SHMWIN_SLOT(unlock) = on_unlock;
    module->SHMWIN_SLOT(unlock_all) = on_unlock_all;
    module->SHMWIN_SLOT(flush) = on_flush;
    module->SHMWIN_SLOT(flush_all) = on_flush_all;
    module->SHMWIN_SLOT(flush_local) = on_flush_local;
    module->SHMWIN_SLOT(flush_local_all) = on_flush_local_all;
    module->SHMWIN_SLOT(post) = on_post;
    module->SHMWIN_SLOT(test) = on_test;
    module->SHMWIN_SLOT(sync) = on_sync;
}

static void push(struct shmwin_window *window, struct shmwin_layer *layer,
                 const struct shmwin_layer_class *class)
{
    *layer = (struct shmwin_layer){class, window->layers};
    window->layers = layer;
    window->operate = operate;
    for (int rank = 0; rank < window->hot.ranks; rank++)
        shmwin_close_small_paths(&window->targets[rank]);
    if (class->synchronize)
        divert_synchronization(&window->module);
    if (class->create)
        class->create(layer, window);
}

int shmwin_layers_create(struct shmwin_window *window)
{
    window->operate = shmwin_perform;
    window->make_request = shmwin_host_finished_request;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(classes); i++) {
        if (!classes[i]->is_wanted(window))
            continue;
        struct shmwin_layer *layer = calloc(1, classes[i]->bytes);
        if (!layer)
            return -ENOMEM;
        push(window, layer, classes[i]);
    }
    return 0;
}

void shmwin_layers_free(struct shmwin_window *window, bool was_used)
{
    for (struct shmwin_layer *layer; (layer = window->layers); free(layer)) {
        if (was_used && layer->class->free)
            layer->class->free(layer, window);
        if (layer->class->discard)
            layer->class->discard(layer);
        window->layers = layer->below;
    }
}
