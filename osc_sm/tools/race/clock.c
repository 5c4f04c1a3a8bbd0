#include "osc_sm/tools/race/clock.h"

#include <string.h>

uint32_t shmwin_clock_stamp(struct shmwin_clock *clock)
{
    clock->has_stamped = true;
    return clock->times[clock->rank] + 1;
}

// Time stands still at its end, and all that follows then counts as ordered.
void shmwin_clock_advance(struct shmwin_clock *clock)
{
    clock->times[clock->rank] += clock->has_stamped && clock->times[clock->rank] < UINT32_MAX;
    clock->has_stamped = false;
}

void shmwin_clock_release(struct shmwin_clock *clock, shmwin_shared_clock *to)
{
    shmwin_clock_advance(clock);
    for (size_t i = 0; i < shmwin_clock_words(clock); i++) {
        uint32_t seen = atomic_load_explicit(&to[i], memory_order_relaxed);
        while (seen < clock->times[i] &&
               !atomic_compare_exchange_weak(&to[i], &seen, clock->times[i])) {
        }
    }
}

void shmwin_clock_acquire(struct shmwin_clock *clock, const shmwin_shared_clock *from)
{
    for (size_t i = 0; i < shmwin_clock_words(clock); i++) {
        uint32_t time = atomic_load_explicit(&from[i], memory_order_relaxed);
        clock->times[i] = time > clock->times[i] ? time : clock->times[i];
    }
}

void shmwin_clock_fence(struct shmwin_clock *clock)
{
    shmwin_clock_advance(clock);
    clock->times[clock->ranks + clock->rank] = clock->times[clock->rank];
    memcpy(clock->fenced, clock->times + clock->ranks,
           (size_t)clock->ranks * sizeof *clock->fenced);
}
