#include "shmem/data/width.h"

#include "shmem/sync/wait.h"

enum { CALLS_BEFORE_CONTEST = 1024, DOUBLES = 512, ROUNDS = 6, RUNS_PER_ROUND = 32 };

static uint64_t least_ns(shmwin_reducer *reduce)
{
    alignas(SHMWIN_LINE) double sides[2][DOUBLES] = {{0}};
    uint64_t least = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = shmwin_now_ns();
        for (int run = 0; run < RUNS_PER_ROUND; run++)
            reduce((uintptr_t)sides[0], 0, (uintptr_t)sides[1], 0, sizeof sides[0], 1);
        least = shmwin_min(least, shmwin_now_ns() - start);
    }
    return least;
}

bool shmwin_contest_count(struct shmwin_contest *contest, shmwin_reducer *first,
                          shmwin_reducer *second)
{
    int calls = atomic_load_explicit(&contest->calls, memory_order_relaxed);
    if (calls >= CALLS_BEFORE_CONTEST) {
        // The narrower one runs first, while the clock is still high, and wins a tie.
        uint64_t narrower = least_ns(second), wider = least_ns(first);
        calls = narrower <= wider + wider / 16 ? SHMWIN_SECOND_WON : SHMWIN_FIRST_WON;
    } else if (calls >= 0) {
        calls++;
    }
    atomic_store_explicit(&contest->calls, calls, memory_order_relaxed);
    return calls == SHMWIN_SECOND_WON;
}
