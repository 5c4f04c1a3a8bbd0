// Vector clocks: what a rank knows of the others' progress.
//
// A rank stamps what it does with its next time, and reaches that time when it next releases. A
// second vector has each rank's time at its last memory fence, since a plain store is sure to be
// seen by a plain load only through a fence on each side.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

enum { SHMWIN_MOST_CLOCKS = 256 };

struct shmwin_clock {
    int rank, ranks;
    bool has_stamped;
    uint32_t times[2 * SHMWIN_MOST_CLOCKS]; // of all ranks, and then those of their fences
    uint32_t fenced[SHMWIN_MOST_CLOCKS];    // that second half, as it was at our own last fence
};

// A clock in shared memory, which only grows. What it stands for orders its accesses, so they are
// relaxed.
typedef _Atomic uint32_t shmwin_shared_clock;

SHMWIN_INLINE size_t shmwin_clock_words(const struct shmwin_clock *clock)
{
    return 2 * (size_t)clock->ranks;
}

uint32_t shmwin_clock_stamp(struct shmwin_clock *clock);

// Makes all that was stamped part of the clock's own time.
void shmwin_clock_advance(struct shmwin_clock *clock);

void shmwin_clock_release(struct shmwin_clock *clock, shmwin_shared_clock *to);
void shmwin_clock_acquire(struct shmwin_clock *clock, const shmwin_shared_clock *from);
void shmwin_clock_fence(struct shmwin_clock *clock);
