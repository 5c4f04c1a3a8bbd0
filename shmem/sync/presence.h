// What each rank of a window or team publishes about its progress and its waits. Only that rank
// writes its cache line. Zeroed state is valid.
#pragma once

#include "shmem/sync/wait.h"

enum { SHMWIN_MOST_BLOCKERS = 8 };

// All but the count of fences only serves to explain waits, and is relaxed.
struct shmwin_presence {
    alignas(SHMWIN_LINE) _Atomic uint32_t fences; // how many it has entered; it wraps

    // When it last found itself blocked, and the ranks (plus 1) that it was waiting for then, in
    // this window or another.
    _Atomic uint64_t blocked_ns;
    _Atomic uint16_t blockers[SHMWIN_MOST_BLOCKERS];
};

// Releases the rank's stores to those who see the count.
SHMWIN_INLINE void shmwin_presence_count_fence(struct shmwin_presence *own)
{
    atomic_store_explicit(&own->fences,
                          atomic_load_explicit(&own->fences, memory_order_relaxed) + 1,
                          memory_order_release);
}

SHMWIN_INLINE bool shmwin_presence_lags(const struct shmwin_presence *other,
                                        const struct shmwin_presence *own)
{
    return (int32_t)(atomic_load_explicit(&other->fences, memory_order_acquire) -
                     atomic_load_explicit(&own->fences, memory_order_relaxed)) < 0;
}
