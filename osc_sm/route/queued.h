// What the routes of created and dynamic windows share.
#ifndef SHMWIN_ROUTE_QUEUED_H
#define SHMWIN_ROUTE_QUEUED_H

#include "osc_sm/route/route.h"

SHMWIN_INLINE struct shmwin_mapping shmwin_mapping_of(const struct shmwin_region *region,
                                                      const struct shmwin_view *view)
{
    return (struct shmwin_mapping){region->place.start, region->place.end, view->at};
}

// For an operation at the target's own addresses, which are `base` and on: the direct route if
// `mapping` has all that it touches, and else the split one.
void shmwin_resolve_mapped(struct shmwin_operation *operation, uintptr_t base,
                           struct shmwin_mapping mapping);

void shmwin_complete_queued(struct shmwin_window *window, int rank, bool results_only);

#endif
