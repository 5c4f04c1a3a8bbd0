#include "osc_sm/windows/layers/stack.h"

#include "osc_sm/windows/layers/counting.h"
#include "osc_sm/windows/layers/device_buffers.h"
#include "osc_sm/windows/layers/monitoring.h"
#include "osc_sm/windows/layers/tool.h"

#include <errno.h>
#include <stdlib.h>

// From the bottom up; NULL after the last.
static const struct shmwin_layer_class *class_at(size_t index)
{
    static const struct shmwin_layer_class *const own[] = {
        &shmwin_device_layer, &shmwin_monitoring_layer, &shmwin_counting_layer};
    if (index < SHMWIN_COUNT_OF(own))
        return own[index];
    return shmwin_tool ? shmwin_tool->layers[index - SHMWIN_COUNT_OF(own)] : NULL;
}

static int operate(struct shmwin_operation *operation)
{
    return shmwin_layers_operate(operation->call->window->layers, operation);
}

static int pass(MPI_Win win, struct shmwin_sync sync)
{
    sync.window = shmwin_window_of(win);
    return shmwin_layers_synchronize(sync.window->layers, &sync);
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
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FLUSH, .rank = rank});
}

static int on_flush_all(MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FLUSH_ALL});
}

static int on_flush_local(int rank, MPI_Win win)
{
    return pass(win, (struct shmwin_sync){.kind = SHMWIN_SYNC_FLUSH_LOCAL, .rank = rank});
}

static int on_flush_local_all(MPI_Win win)
{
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

static void divert_operations(struct shmwin_window *window)
{
    window->operate = operate;
    for (int rank = 0; rank < window->hot.ranks; rank++)
        shmwin_close_small_paths(&window->targets[rank]);
}

static void push(struct shmwin_window *window, struct shmwin_layer *layer)
{
    const struct shmwin_layer_class *class = layer->class;
    layer->below = window->layers;
    window->layers = layer;
    if (class->operate)
        divert_operations(window);
    if (class->synchronize)
        divert_synchronization(&window->module);
    if (class->create)
        class->create(layer, window);
}

static size_t shared_bytes(const struct shmwin_layer_class *class,
                           const struct shmwin_window *window)
{
    return class->shared_bytes && class->is_wanted(window)
               ? shmwin_round_up(class->shared_bytes(window), SHMWIN_LINE)
               : 0;
}

size_t shmwin_layers_shared_bytes(const struct shmwin_window *window)
{
    size_t bytes = 0;
    for (size_t i = 0; class_at(i); i++)
        bytes += shared_bytes(class_at(i), window);
    return bytes;
}

int shmwin_layers_create(struct shmwin_window *window)
{
    const struct shmwin_layer_class *class;
    window->operate = shmwin_perform;
    window->make_request = shmwin_host_finished_request;
    for (size_t i = 0, offset = 0; (class = class_at(i)); i++) {
        if (!class->is_wanted(window))
            continue;
        struct shmwin_layer *layer = calloc(1, class->bytes);
        if (!layer)
            return -ENOMEM;
        size_t bytes = shared_bytes(class, window);
        layer->class = class;
        layer->shared = bytes ? window->layer_memory + offset : NULL;
        offset += bytes;
        push(window, layer);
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
