// Keeps the waiter for a lock from starving, without the deadlocks that a strict queue could cause.
//
// A reservation is the time at which the oldest waiter began. Newcomers give way to it half of the
// time, in pauses that double in length as its age doubles. So the pauses soon outlast any holder,
// and between them a newcomer gets in, which matters if the holder is waiting for that newcomer.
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
