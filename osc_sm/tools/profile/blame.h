// Who was the last to come, from the times that the ranks show each other.
#pragma once

#include "osc_sm/windows/window/window.h"

// Before the call in which others may wait for this rank.
void shmwin_blame_arrive(const struct shmwin_window *window, enum shmwin_arrival arrival,
                         uint64_t now);

// After a wait that began at `since`, for the ranks of `party`, or for all if that is NULL. Gives
// the rank that came last and the nanoseconds until it came, which are 0 if nobody was late.
uint64_t shmwin_blame_latest(const struct shmwin_window *window, const struct shmwin_party *party,
                             enum shmwin_arrival arrival, uint64_t since, int *rank);
