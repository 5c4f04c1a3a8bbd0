// Updates of one element.
#ifndef SHMWIN_ATOMIC_SINGLE_H
#define SHMWIN_ATOMIC_SINGLE_H

#include "shmem/atomic/bulk.h"
#include "shmem/atomic/stripes.h"

#include <string.h>

// Any element, in any state of its stripe. Pairs have their gaps. `result` may be NULL.
void shmwin_update_one(const struct shmwin_update *update, void *target, const void *origin,
                       void *result);

// Compare-and-swap of an integer of `update`'s type; its op is not used.
void shmwin_swap_one(const struct shmwin_update *update, void *target, const void *compare,
                     const void *origin, void *result);

// A compare-and-swap of any size, for a caller who keeps all others out.
SHMWIN_INLINE void shmwin_swap_plainly(size_t size, void *target, const void *compare,
                                       const void *origin, void *result)
{
    uint64_t old;
    memcpy(&old, target, size);
    if (!memcmp(&old, compare, size))
        memcpy(target, origin, size);
    memcpy(result, &old, size);
}

#endif
