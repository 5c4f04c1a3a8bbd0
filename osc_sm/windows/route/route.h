// A route is the way to one target's bytes: the only thing in which the kinds of window differ.
#pragma once

#include "osc_sm/windows/route/operation.h"

enum { SHMWIN_ALL_TARGETS = -1 };

struct shmwin_route {
    // Finds the target's bytes, and may give the operation a quicker route. Returns an MPI class.
    int (*resolve)(struct shmwin_operation *operation);
    void (*move)(const struct shmwin_operation *operation);   // put and get
    void (*update)(const struct shmwin_operation *operation); // the accumulate family
    // Waits for earlier operations to one rank or to all. NULL if they are done when they return.
    void (*complete)(struct shmwin_window *window, int rank, bool results_only);
};

extern const struct shmwin_route shmwin_direct_route, // memory that is mapped here
    shmwin_own_route,     // the same, of a rank that also serves its peers' queues
    shmwin_queued_route,  // a peer's private memory
    shmwin_split_route,   // a peer's memory of which some or all is mapped here
    shmwin_device_route,  // this rank's own memory on a GPU
    shmwin_dynamic_route; // one of the others, by region

// The end of the general path, below any layers.
SHMWIN_INLINE int shmwin_perform(struct shmwin_operation *operation)
{
    const struct shmwin_route *route = operation->route;
    if (route)
        (shmwin_action_copies(operation->call->action) ? route->move : route->update)(operation);
    return MPI_SUCCESS;
}

SHMWIN_INLINE void shmwin_complete_to(struct shmwin_window *window, int rank, bool results_only)
{
    const struct shmwin_route *route = window->targets[rank].route;
    if (SHMWIN_UNLIKELY(route->complete))
        route->complete(window, rank, results_only);
}

SHMWIN_INLINE void shmwin_complete_all(struct shmwin_window *window, bool results_only)
{
    if (SHMWIN_UNLIKELY(window->route->complete))
        window->route->complete(window, SHMWIN_ALL_TARGETS, results_only);
}

SHMWIN_INLINE bool shmwin_has_epoch(const struct shmwin_window *window, int rank)
{
    return shmwin_may_access(&window->hot, &window->targets[rank]) ||
           shmwin_epoch_of(&window->hot) == SHMWIN_EPOCH_AFTER_FENCE;
}
