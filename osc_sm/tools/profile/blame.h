// Finds the rank that came last to a meeting, such as a fence or a barrier. Each rank of a node
// shows the others when it arrived. Thread-safe.
#pragma once

#include "osc_sm/tools/profile/record.h"

// Without the memory for it, nobody is ever blamed.
void shmwin_blame_start(void);

// A number for a meeting, on which its ranks agree: `venue` stands for their window or
// communicator, and `turn` for which of its meetings it is.
uint64_t shmwin_meeting(uint64_t venue, uint64_t turn);

// Before the call in which others may wait for this rank.
void shmwin_blame_arrive(uint64_t meeting, uint64_t now_ns);

// Whether the call took long enough to look for a late rank.
bool shmwin_blame_is_due(const struct shmwin_measure *measure);

// After the call, for each rank that it may have waited for. The measure's `peer` and `waited_ns`
// become those of the one that arrived last, if any arrived during the call.
void shmwin_blame_consider(struct shmwin_measure *measure, uint64_t meeting, int job_rank);
