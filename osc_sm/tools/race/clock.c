#include "osc_sm/tools/race/clock.h"

#include <string.h>

uint32_t shmwin_clock_stamp(struct shmwin_clock *clock)
{
    clock->has_stamped = true;
    return clock->times[clock->own] + 1;
}

// Time stands still at its end, and all that follows then counts as ordered.
void shmwin_clock_advance(struct shmwin_clock *clock)
{
    clock->times[clock->own] += clock->has_stamped && clock->times[clock->own] < UINT32_MAX;
    clock->has_stamped = false;
}

void shmwin_clock_release(struct shmwin_clock *clock, shmwin_shared_clock *to)
{
    shmwin_clock_advance(clock);
    shmwin_clock_release_past(clock, to);
}

void shmwin_clock_release_past(const struct shmwin_clock *clock, shmwin_shared_clock *to)
{
    for (size_t i = 0; i < shmwin_clock_words(clock); i++)
        shmwin_time_raise(&to[i], clock->times[i]);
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
    clock->times[clock->count + clock->own] = clock->times[clock->own];
    memcpy(clock->fenced, clock->times + clock->count,
           (size_t)clock->count * sizeof *clock->fenced);
}
