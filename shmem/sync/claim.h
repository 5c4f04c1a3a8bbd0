// Keeps a waiter from starving without making anyone wait for it for ever.
//
// A claim is the time at which the oldest waiter began. Others give way to it for half
// of every doubling of its age: the pauses soon outlast any holder, and between them a newcomer on
// whom a holder depends gets in.
#ifndef SHMWIN_SYNC_CLAIM_H
#define SHMWIN_SYNC_CLAIM_H

#include "shmem/base.h"

#include <stdatomic.h>

struct shmwin_claim {
    _Atomic uint64_t since; // nanoseconds; 0 if nobody claims
};

// Claims are advice and guard no data, so all their accesses are relaxed.
SHMWIN_INLINE bool shmwin_claim_stands(const struct shmwin_claim *claim)
{
    return atomic_load_explicit(&claim->since, memory_order_relaxed) != 0;
}

// Whether one who has waited from `since` until `now` should give way.
bool shmwin_claim_bars(const struct shmwin_claim *claim, uint64_t since, uint64_t now);

void shmwin_claim_stake(struct shmwin_claim *claim, uint64_t since);
void shmwin_claim_drop(struct shmwin_claim *claim, uint64_t since);

#endif
