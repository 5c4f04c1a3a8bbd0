// Keeps a waiter from starving without making anyone wait for it for ever.
//
// A reservation is the time at which the oldest waiter began. Others give way to it for half
// of every doubling of its age: the pauses soon outlast any holder, and between them a newcomer on
// whom a holder depends gets in.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

struct shmwin_reservation {
    _Atomic uint64_t since; // nanoseconds; 0 if there is none
};

// Reservations are advice and guard no data, so all their accesses are relaxed.
SHMWIN_INLINE bool shmwin_reservation_exists(const struct shmwin_reservation *reservation)
{
    return atomic_load_explicit(&reservation->since, memory_order_relaxed) != 0;
}

// Whether one who has waited from `since` until `now` should give way.
bool shmwin_reservation_blocks(const struct shmwin_reservation *reservation, uint64_t since,
                               uint64_t now);

void shmwin_reservation_make(struct shmwin_reservation *reservation, uint64_t since);
void shmwin_reservation_drop(struct shmwin_reservation *reservation, uint64_t since);
