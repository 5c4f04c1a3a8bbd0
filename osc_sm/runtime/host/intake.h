// Takes in the messages that have come for this process.
//
// Open MPI's barriers, fences and collectives are made of messages, so a rank that leaves one has
// also taken in what was sent to it before. Programs count on that: for MPI_Iprobe, for receives
// that they never wait for, and for queued puts that they never flush.
//
// What another thread is taking in at that moment may arrive a little later.
#pragma once

#include "osc_sm/runtime/host/host.h"

// Once the host has chosen its transports.
void shmwin_host_start_intake(void);

// For the group of each new window.
void shmwin_host_expect_messages(MPI_Group from);

// The caller is not waiting, so it keeps its core on a crowded node.
void shmwin_host_take_in_messages(void);

// The same, but it skips the host's progress engine if nothing has come from within the node.
void shmwin_host_take_in_local_messages(void);
