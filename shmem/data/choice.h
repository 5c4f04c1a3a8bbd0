// Picks the fastest of several ways to do one kind of transfer, by timing some of the transfers.
//
// The first way is the best to begin with. Each other one gets a short trial soon, and more trials
// so seldom that they cost a few per cent at most, and less while the best one stays. Zeroed state
// is valid.
#pragma once

#include "shmem/sync/wait.h"

enum { SHMWIN_MOST_WAYS = 4 };

struct shmwin_choice {
    float cost[SHMWIN_MOST_WAYS]; // nanoseconds per byte; 0 if it was never timed
    uint32_t uses;                // of the best way, since the last trial
    uint8_t best, rival;
    uint8_t trial_runs; // that are still to come
    uint8_t defences;   // trials in a row that the best way has won
    bool is_slowing;    // so the next use is timed too
    bool is_cold; // the user's word that no cache holds a transfer, so one run is a fair trial
};

struct shmwin_pick {
    unsigned way;
    bool is_timed;
};

// Among the first `ways`, whose number must stay the same.
struct shmwin_pick shmwin_choice_pick(struct shmwin_choice *choice, unsigned ways);

// After a pick that is timed.
void shmwin_choice_note(struct shmwin_choice *choice, struct shmwin_pick pick, float cost);

SHMWIN_INLINE float shmwin_cost_since(uint64_t start_ns, size_t bytes)
{
    return (float)(shmwin_now_ns() - start_ns + 1) / (float)bytes;
}
