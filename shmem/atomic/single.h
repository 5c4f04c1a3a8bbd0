// Updates that need only one stripe.
#pragma once

#include "shmem/atomic/bulk.h"
#include "shmem/atomic/stripes.h"
#include "shmem/data/combine.h"
#include "shmem/data/reduce.h"

#include <string.h>

// Updates one element of any type, and waits for its stripe if need be. A value-and-index pair is
// laid out as its C struct, with the padding. `result` may be NULL.
void shmwin_update_one(const struct shmwin_update *update, void *target, const void *origin,
                       void *result);

// As shmwin_update_run, in fewer steps. False unless the op reduces and the bytes lie in one
// granule.
SHMWIN_INLINE bool shmwin_try_short_run(const struct shmwin_update *update, void *target,
                                        const void *origin, size_t bytes)
{
    uintptr_t key = (uintptr_t)target + update->key_bias;
    if (update->op >= SHMWIN_REPLACE || bytes - 1 >= SHMWIN_GRANULE - key % SHMWIN_GRANULE)
        return false;
    struct shmwin_stripe *stripe = shmwin_stripes_own(update->stripes, key);
    // Adding a few doubles, such as a force vector, takes less time than looking up and calling a
    // kernel.
    if (bytes <= SHMWIN_LINE && update->op == SHMWIN_SUM && update->type == SHMWIN_F64)
        for (size_t at = 0; at < bytes; at += sizeof(double))
            shmwin_combine_F64(SHMWIN_SUM, (void *)((char *)target + at),
                               (const void *)((const char *)origin + at));
    else
        shmwin_reducer_for(update->op, update->type)((uintptr_t)target, 0, (uintptr_t)origin, 0,
                                                     bytes, 1);
    shmwin_stripes_release(update->stripes, stripe);
    return true;
}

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
