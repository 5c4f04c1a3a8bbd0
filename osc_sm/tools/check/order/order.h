// The clocks of this rank's threads, and what the ranks of a node share of theirs. Where order is
// unknown, it is assumed. All but the first three functions are called with the checker's mutex.
#pragma once

#include "osc_sm/tools/check/library/runtime.h"

// NULL until a job is first checked.
extern struct shmwin_runtime *shmwin_runtime;
extern int shmwin_own_rank, shmwin_ranks; // in the job

// A rank has up to this many timelines, and further threads share them. Its main thread's has the
// number of the rank.
enum { SHMWIN_MOST_TIMELINES = 8 };

// False, after a message, if the job cannot be checked.
bool shmwin_order_start(struct shmwin_runtime *runtime);

// Tells the others that this rank is being checked.
void shmwin_order_join(void);

// Whether a rank of the job, or -1, is on this node and being checked.
bool shmwin_order_knows(int rank);

// The clock of the thread that holds the checker's mutex, and its index among the rank's clocks.
struct shmwin_clock *shmwin_own_clock(void);
size_t shmwin_own_clock_index(void);

// All clocks of a job have this length. It needs no mutex.
size_t shmwin_words_of_clock(void);

static inline int shmwin_rank_of_timeline(int timeline)
{
    return timeline % shmwin_ranks;
}

// Shows our clock to those who cannot tell whom they have heard from, and takes in one such clock,
// or all.
void shmwin_order_publish(void);
void shmwin_order_assume_from(int rank);
void shmwin_order_assume(void);

// The same for a nonblocking collective, which orders only what came before its start.
void shmwin_order_start_collective(void);
void shmwin_order_end_collective(void);

// Orders the calling thread after all that have called this before. Any thread's flush completes
// the operations of all, so they cannot be told apart there.
void shmwin_order_threads(void);

// Whether a rank's messages can no longer be matched one by one.
void shmwin_order_lose_track(void);
bool shmwin_order_has_lost_track(int rank);
