// A layer sees a window's calls on their way down. Each window has a stack of those that it needs,
// usually none; with any, its operations skip the small paths.
#pragma once

#include "osc_sm/windows/route/route.h"
#include "osc_sm/windows/sync/call.h"

const char *shmwin_sync_name(enum shmwin_sync_kind kind);

// The first member of a layer's state.
struct shmwin_layer {
    const struct shmwin_layer_class *class;
    struct shmwin_layer *below;
    char *shared; // zeroed memory that the layer has in common with the other ranks
};

// A hook may be NULL. Those for calls return an MPI class, and pass the call to the layer below.
struct shmwin_layer_class {
    size_t bytes; // of the state, which is zeroed
    bool (*is_wanted)(const struct shmwin_window *window);
    // How much `shared` memory it needs, the same on all ranks. Both this and is_wanted are first
    // asked when the window knows no more than its ranks and their sizes.
    size_t (*shared_bytes)(const struct shmwin_window *window);
    void (*create)(struct shmwin_layer *layer, struct shmwin_window *window);
    void (*free)(struct shmwin_layer *layer,
                 struct shmwin_window *window);  // after all ranks' calls
    void (*discard)(struct shmwin_layer *layer); // after that, or after a creation that failed
    int (*operate)(struct shmwin_layer *layer, struct shmwin_operation *operation);
    int (*synchronize)(struct shmwin_layer *layer, const struct shmwin_sync *sync);
};

// NULL if the window has no such layer.
static inline struct shmwin_layer *shmwin_layer_of(const struct shmwin_window *window,
                                                   const struct shmwin_layer_class *class)
{
    struct shmwin_layer *layer = window->layers;
    while (layer && layer->class != class)
        layer = layer->below;
    return layer;
}

// Whether it goes to memory that this rank has not mapped.
static inline bool shmwin_operation_is_queued(const struct shmwin_operation *operation)
{
    return operation->route && operation->route != &shmwin_direct_route;
}

static inline bool shmwin_sync_is_flush(enum shmwin_sync_kind kind)
{
    return kind >= SHMWIN_SYNC_FLUSH && kind <= SHMWIN_SYNC_FLUSH_LOCAL_ALL;
}

// Whether the call can wait for another rank. One that completes operations can only if some were
// queued.
static inline bool shmwin_sync_may_wait(enum shmwin_sync_kind kind, bool has_queued)
{
    return kind < SHMWIN_SYNC_COMPLETE || (kind < SHMWIN_SYNC_POST && has_queued);
}

// From `layer` down, which may be NULL.
int shmwin_layers_operate(struct shmwin_layer *layer, struct shmwin_operation *operation);
int shmwin_layers_synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync);
