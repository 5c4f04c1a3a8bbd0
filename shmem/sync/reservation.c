#include "shmem/sync/reservation.h"

enum {
    TICK_BITS = 20,    // a tick is about a millisecond
    FIRST_PAUSE = 2,   // ticks
    LONGEST_BITS = 13, // no pause is longer than 2^13 ticks, 8.6 seconds
};

bool shmwin_reservation_blocks(const struct shmwin_reservation *reservation, uint64_t since,
                               uint64_t now)
{
    uint64_t claimed = atomic_load_explicit(&reservation->since, memory_order_relaxed);
    if (!claimed || claimed >= since)
        return false;
    uint64_t age = (now - claimed) >> TICK_BITS;
    if (age < FIRST_PAUSE)
        return true;
    size_t half = shmwin_min((size_t)(62 - __builtin_clzl(age)), LONGEST_BITS);
    // The pauses are aligned to the clock, so that the gaps between them coincide for all
    // reservations. lock_all must pass all reservations at once.
    return !(now >> TICK_BITS >> half & 1);
}

void shmwin_reservation_make(struct shmwin_reservation *reservation, uint64_t since)
{
    uint64_t claimed = atomic_load_explicit(&reservation->since, memory_order_relaxed);
    if (!claimed || claimed > since)
        atomic_compare_exchange_strong_explicit(&reservation->since, &claimed, since,
                                                memory_order_relaxed, memory_order_relaxed);
}

void shmwin_reservation_drop(struct shmwin_reservation *reservation, uint64_t since)
{
    if (atomic_load_explicit(&reservation->since, memory_order_relaxed) == since)
        atomic_compare_exchange_strong_explicit(&reservation->since, &since, 0,
                                                memory_order_relaxed, memory_order_relaxed);
}
