// Flags that are neither atomic nor volatile. A loop may poll a plain word if it calls MPI_Win_sync
// in each turn. Such a load is known by one of two signs: it comes again after MPI_Win_sync with no
// store between, or it meets the write of one word that follows completed accesses. The caller has
// the checker's mutex.
#pragma once

#include "osc_sm/tools/check/library/runtime.h"

// The traits of a run that is about to be checked, and of an operation's access to its target.
uint8_t shmwin_polls_note_run(const struct shmwin_run *run);
uint8_t shmwin_polls_note_operation(bool writes, size_t bytes);

// Around the checking of the runs that an MPI_Win_sync ends.
void shmwin_polls_begin_sync(void);
void shmwin_polls_end_sync(void);

// For any call that completes accesses, such as a flush.
void shmwin_polls_note_completion(void);

// For a call that orders ranks by itself, and so ends any exchange by flags.
void shmwin_polls_reset(void);
