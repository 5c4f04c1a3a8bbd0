#include "shmem/data/width.h"

#include "shmem/sync/wait.h"

// The sides are not a multiple of a page apart, where loads would wait for stores.
enum { CALLS_BEFORE_CONTEST = 1024, DOUBLES = 768, ROUNDS = 12, RUNS_PER_ROUND = 16 };

static uint64_t time_round(shmwin_reducer *reduce, double *doubles)
{
    uint64_t start = shmwin_now_ns();
    for (int run = 0; run < RUNS_PER_ROUND; run++)
        reduce((uintptr_t)doubles, 0, (uintptr_t)(doubles + DOUBLES), 0, DOUBLES * sizeof *doubles,
               1);
    return shmwin_now_ns() - start;
}

// They take turns, since the machine's speed drifts.
static bool second_is_faster(shmwin_reducer *first, shmwin_reducer *second)
{
    alignas(SHMWIN_LINE) double doubles[2 * DOUBLES] = {0};
    int wins = 0;
    for (int round = 0; round < ROUNDS; round++)
        wins += time_round(second, doubles) < time_round(first, doubles);
    return wins > ROUNDS * 3 / 4;
}

bool shmwin_contest_count(struct shmwin_contest *contest, shmwin_reducer *first,
                          shmwin_reducer *second)
{
    int calls = atomic_load_explicit(&contest->calls, memory_order_relaxed);
    if (calls >= CALLS_BEFORE_CONTEST)
        calls = second_is_faster(first, second) ? SHMWIN_SECOND_WON : SHMWIN_FIRST_WON;
    else if (calls >= 0)
        calls++;
    atomic_store_explicit(&contest->calls, calls, memory_order_relaxed);
    return calls == SHMWIN_SECOND_WON;
}
