// What is common to all MPI calls that the checker stands around. These take the checker's mutex
// themselves.
#pragma once

#include "osc_sm/tools/check/calls/deadlock.h"

// False if the call is not the program's, and is just to be passed on.
bool shmwin_call_begin(const char *name, enum shmwin_waiting waiting);
void shmwin_call_end(void);

// Whether the calls that this thread now makes are the checker's own, or part of another.
void shmwin_hide_calls(bool are_hidden);

// Around a call whose order is unknown. It counts as a barrier, with memory fences.
void shmwin_begin_unknown_order(void);
void shmwin_end_unknown_order(void);

// Pauses the sampling of accesses, or takes back that many pauses.
void shmwin_call_pause_sampling(void);
void shmwin_call_resume_sampling(unsigned pauses);
