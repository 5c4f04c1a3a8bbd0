// This rank's clock, and what the ranks of a node share of theirs. Where order is unknown, it is
// assumed.
#pragma once

#include "osc_sm/tools/check/runtime.h"
#include "osc_sm/tools/race/clock.h"

// NULL unless the job is being checked.
extern struct shmwin_runtime *shmwin_runtime;
extern struct shmwin_clock shmwin_own_clock;

// False, after a message, if the job cannot be checked.
bool shmwin_order_start(struct shmwin_runtime *runtime);

// Tells the others that this rank is being checked.
void shmwin_order_join(void);

// Whether a rank of the job, or -1, is on this node and being checked.
bool shmwin_order_knows(int rank);

// All that follows is called between these two. The first also checks the loads and stores so far.
void shmwin_check_enter(void);
void shmwin_check_leave(void);

// We hear of a volatile load before it is made, so the clocks that it may have seen are taken in
// by whatever comes next.
extern const shmwin_shared_clock *shmwin_polls[2];
void shmwin_catch_up_with_polls(void);

// Shows our clock to those who cannot tell whom they have heard from, and takes in one such clock,
// or all.
void shmwin_order_publish(void);
void shmwin_order_assume_from(int rank);
void shmwin_order_assume(void);

// Whether a rank's messages can no longer be matched one by one.
void shmwin_order_lose_track(void);
bool shmwin_order_has_lost_track(int rank);
