// What the routes of created and dynamic windows share.
#pragma once

#include "osc_sm/windows/route/route.h"

SHMWIN_INLINE struct shmwin_mapped_span shmwin_mapping_of(const struct shmwin_region *region,
                                                          const struct shmwin_view *view)
{
    return (struct shmwin_mapped_span){region->file_range.start, region->file_range.end, view->at};
}

// For an operation at the target's own addresses, which are `base` and on: the direct route if
// `mapping` has all that it touches, and else the split one.
void shmwin_resolve_mapped(struct shmwin_operation *operation, uintptr_t base,
                           struct shmwin_mapped_span mapping);

void shmwin_complete_queued(struct shmwin_window *window, int rank, bool results_only);

// A put or get of one run in a peer's private memory, at `there` in that process.
void shmwin_copy_queued(struct shmwin_window *window, int rank, bool puts, uintptr_t here,
                        uintptr_t there, size_t bytes);
