// A layer sees a window's calls on their way down. Each window has a stack of those that it needs,
// usually none; with any, its operations skip the small paths.
#ifndef SHMWIN_LAYERS_LAYER_H
#define SHMWIN_LAYERS_LAYER_H

#include "osc_sm/route/route.h"

// The calls that can wait for another rank. From SHMWIN_SYNC_COMPLETE on, only for a queue.
enum shmwin_sync_kind {
    SHMWIN_SYNC_FENCE,
    SHMWIN_SYNC_START,
    SHMWIN_SYNC_WAIT,
    SHMWIN_SYNC_LOCK,
    SHMWIN_SYNC_LOCK_ALL,
    SHMWIN_SYNC_COMPLETE,
    SHMWIN_SYNC_UNLOCK,
    SHMWIN_SYNC_UNLOCK_ALL,
    SHMWIN_SYNC_FLUSH,
    SHMWIN_SYNC_FLUSH_ALL,
    SHMWIN_SYNC_FLUSH_LOCAL,
    SHMWIN_SYNC_FLUSH_LOCAL_ALL,
};

struct shmwin_sync {
    enum shmwin_sync_kind kind;
    struct shmwin_window *window;
    int rank, lock_type, asserts;
    MPI_Group group;
};

// The first member of a layer's state.
struct shmwin_layer {
    const struct shmwin_layer_class *class;
    struct shmwin_layer *below;
};

// A hook may be NULL. Those for calls return an MPI class, and pass the call to the layer below.
struct shmwin_layer_class {
    size_t bytes; // of the state, which is zeroed
    bool (*is_wanted)(const struct shmwin_window *window);
    void (*create)(struct shmwin_layer *layer, struct shmwin_window *window);
    void (*free)(struct shmwin_layer *layer,
                 struct shmwin_window *window); // after all ranks' calls
    int (*operate)(struct shmwin_layer *layer, struct shmwin_operation *operation);
    int (*synchronize)(struct shmwin_layer *layer, const struct shmwin_sync *sync);
};

// From `layer` down, which may be NULL.
int shmwin_layers_operate(struct shmwin_layer *layer, struct shmwin_operation *operation);
int shmwin_layers_synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync);

#endif
