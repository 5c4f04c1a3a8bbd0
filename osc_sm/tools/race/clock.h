// Vector clocks: what one timeline, a rank or one of its threads, knows of the others' progress.
//
// A timeline stamps what it does with its next time, and reaches that time when it next releases.
// A second vector has each one's time at its last memory fence, since a plain store is sure to be
// seen by a plain load only through a fence on each side.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

enum { SHMWIN_MOST_CLOCKS = 256 };

struct shmwin_clock {
    int own, count; // timelines
    bool has_stamped;
    uint32_t times[2 * SHMWIN_MOST_CLOCKS]; // of all timelines, and then those of their fences
    uint32_t fenced[SHMWIN_MOST_CLOCKS];    // that second half, as it was at our own last fence
};

// A clock in shared memory, which only grows. What it stands for orders its accesses, so they are
// relaxed.
typedef _Atomic uint32_t shmwin_shared_clock;

SHMWIN_INLINE size_t shmwin_clock_words(const struct shmwin_clock *clock)
{
    return 2 * (size_t)clock->count;
}

SHMWIN_INLINE void shmwin_time_raise(shmwin_shared_clock *time, uint32_t to)
{
    uint32_t seen = atomic_load_explicit(time, memory_order_relaxed);
    while (seen < to && !atomic_compare_exchange_weak(time, &seen, to)) {
    }
}

uint32_t shmwin_clock_stamp(struct shmwin_clock *clock);

// Makes all that was stamped part of the clock's own time.
void shmwin_clock_advance(struct shmwin_clock *clock);

void shmwin_clock_release(struct shmwin_clock *clock, shmwin_shared_clock *to);

// Leaves out what was stamped since the last release or fence.
void shmwin_clock_release_past(const struct shmwin_clock *clock, shmwin_shared_clock *to);

void shmwin_clock_acquire(struct shmwin_clock *clock, const shmwin_shared_clock *from);
void shmwin_clock_fence(struct shmwin_clock *clock);
