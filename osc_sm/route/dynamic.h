// The regions of dynamic windows, as an origin sees them.
#ifndef SHMWIN_DYNAMIC_H
#define SHMWIN_DYNAMIC_H

#include "osc_sm/route/route.h"

// A peer's addresses from `start` to `end` are at `at` here, unless that is NULL.
struct shmwin_mapped {
    uintptr_t start, end;
    char *at;
};

SHMWIN_INLINE struct shmwin_mapped shmwin_mapped_of(const struct shmwin_region *region,
                                                    const struct shmwin_view *view)
{
    return (struct shmwin_mapped){region->place.start, region->place.end, view->at};
}

// Whether one region of `rank` holds all of `touched`. If so, the mapping lasts until the next call
// on the window or, where threads are in use, until `held` is closed.
bool shmwin_dynamic_find(struct shmwin_window *window, int rank, struct shmwin_span touched,
                         struct shmwin_mapped *mapping, struct shmwin_view *held);

// For an access that spans regions: whether each of its bytes is attached. Returns an MPI class.
int shmwin_dynamic_check_blocks(const struct shmwin_call *call,
                                const struct shmwin_typemap *layout);

#endif
