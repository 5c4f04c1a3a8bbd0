// Wider vectors are not always faster: some CPUs split them, and some slow their clock. A process
// that makes many long reductions measures it, once, in some tens of microseconds.
#pragma once

#include "shmem/data/kernels.h"

#include <stdatomic.h>

enum { SHMWIN_FIRST_WON = -1, SHMWIN_SECOND_WON = -2 };

// Zeroed at first. Its word guards no data, and threads may lose counts.
struct shmwin_contest {
    _Atomic int calls; // or who has won
};

// Counts a call, and holds the contest if it is time. Both reducers sum doubles.
bool shmwin_contest_count(struct shmwin_contest *contest, shmwin_reducer *first,
                          shmwin_reducer *second);

SHMWIN_INLINE bool shmwin_second_wins(struct shmwin_contest *contest, shmwin_reducer *first,
                                      shmwin_reducer *second)
{
    int calls = atomic_load_explicit(&contest->calls, memory_order_relaxed);
    return SHMWIN_LIKELY(calls < 0) ? calls == SHMWIN_SECOND_WON
                                    : shmwin_contest_count(contest, first, second);
}
