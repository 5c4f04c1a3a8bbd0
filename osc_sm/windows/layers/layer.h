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
};

// A hook may be NULL. Those for calls return an MPI class, and pass the call to the layer below.
struct shmwin_layer_class {
    size_t bytes; // of the state, which is zeroed
    bool (*is_wanted)(const struct shmwin_window *window);
    void (*create)(struct shmwin_layer *layer, struct shmwin_window *window);
    void (*free)(struct shmwin_layer *layer,
                 struct shmwin_window *window);  // after all ranks' calls
    void (*discard)(struct shmwin_layer *layer); // after that, or after a creation that failed
    int (*operate)(struct shmwin_layer *layer, struct shmwin_operation *operation);
    int (*synchronize)(struct shmwin_layer *layer, const struct shmwin_sync *sync);
};

// Lets the window's next `count` flushes go past `layer`, unless another layer needs them. Returns
// how many will.
uint32_t shmwin_layer_skip_flushes(const struct shmwin_layer *layer, struct shmwin_window *window,
                                   uint32_t count);

// From `layer` down, which may be NULL.
int shmwin_layers_operate(struct shmwin_layer *layer, struct shmwin_operation *operation);
int shmwin_layers_synchronize(struct shmwin_layer *layer, const struct shmwin_sync *sync);
